#include "opal/util/hostlist.h"
#include "opal/util/hostrange.h"
#include "opal/util/strv.h"
#include "test/unit/describe_hosts.h"
#include "test/unit/support.h"

static void assert_parsed(const char *text, const char *expected)
{
    struct hostlist list = {0};
    struct error err;
    if (!hostlist_parse(&list, text, &err))
        fail_msg("'%s' was refused: %s", text, err.text);
    assert_hosts(&list, expected);
    hostlist_clear(&list);
}

/* Returns how many hosts were added before the refusal. */
static size_t assert_refused(const char *text, const char *cause)
{
    struct hostlist list = {0};
    struct error err;
    if (hostlist_parse(&list, text, &err))
        fail_msg("'%s' was accepted", text);
    if (!strstr(err.text, cause))
        fail_msg("'%s' gave \"%s\", not \"%s\"", text, err.text, cause);
    size_t added = list.count;
    hostlist_clear(&list);
    return added;
}

static void each_mention_without_a_count_is_one_slot(void **state)
{
    assert_parsed("a:2,b", "a*2 b*1");
    assert_parsed("b,a,b,a:3,b", "b*3 a*4");
    assert_parsed(" a , b,,", "a*1 b*1");
    assert_parsed("a:*", "a*0");
}

static void names_are_compared_whole_and_kept_as_written(void **state)
{
    assert_parsed("w.1.test,w.2.test,w", "w.1.test*1 w.2.test*1 w*1");
    assert_parsed("Node1,node1,NODE1", "Node1*3");
}

static void ranges_keep_their_order_and_padding(void **state)
{
    assert_parsed("n[01-03,7]:2,m", "n01*2 n02*2 n03*2 n7*2 m*1");
    assert_parsed("n[9-10],m[099-100]", "n9*1 n10*1 m099*1 m100*1");
    assert_parsed("r[1-2]n[1,4].x", "r1n1.x*1 r1n4.x*1 r2n1.x*1 r2n4.x*1");
    assert_parsed("[1-2]a:3,[5]:2,10.0.0.[1-2]", "1a*3 2a*3 5*2 10.0.0.1*1 10.0.0.2*1");
    assert_parsed("n[1-2,2]", "n1*1 n2*2");
}

static void malformed_ranges_are_refused(void **state)
{
    const char *const texts[] = {"n[",    "n]",      "n[]",      "n[1",    "n[1-",  "n[1-]",
                                 "n[-1]", "n[3-1]",  "n[a-c]",   "n[1,]",  "n[,1]", "n[[1]]",
                                 "n[1]]", "n[1 -2]", "n[1-2-3]", "n[1-2]["};
    for (size_t i = 0; i < ARRAY_LEN(texts); i++)
        assert_int_equal(assert_refused(texts[i], "bad range"), 0);
    assert_refused("n[1-99999999999999999999999]", "bad range");
}

static void huge_ranges_are_refused_before_they_are_expanded(void **state)
{
    const char *const texts[] = {"n[0-100000]", "n[1-999999999999999999]", "r[1-1000]n[1-1000]",
                                 "a[1-4294967296]b[1-4294967296]", "n[1-60000,1-60000]"};
    for (size_t i = 0; i < ARRAY_LEN(texts); i++)
        assert_int_equal(assert_refused(texts[i], "limit of 100000 hosts"), 0);
}

static void the_largest_list_can_be_built_merged_and_searched(void **state)
{
    struct hostlist list = {0};
    struct error err;
    assert_true(hostlist_parse(&list, "n[1-100000],N[1-100000]:2", &err));
    assert_int_equal(list.count, HOSTLIST_MAX_HOSTS);
    assert_ptr_equal(hostlist_find(&list, "N77777"), &list.hosts[77776]);
    assert_int_equal(list.hosts[77776].slots, 3);
    assert_null(hostlist_find(&list, "n0"));
    assert_false(hostlist_parse(&list, "one-more", &err));
    assert_string_equal(err.text, "there are more than the limit of 100000 hosts");
    hostlist_clear(&list);
    assert_null(hostlist_find(&list, "n1"));
}

static void a_user_belongs_to_every_host_of_its_entry(void **state)
{
    assert_parsed("alice@n[1-2]:2,n3", "alice@n1*2 alice@n2*2 n3*1");
    assert_parsed("n1,alice@n1,n1", "alice@n1*3");
    assert_refused("alice@n1,bob@n1", "n1 is given two users, alice and bob");
    assert_refused("a@b@c", "more than one '@'");
    assert_refused("@n1", "user name is missing");
    assert_refused("alice@", "host name is missing");
}

static void ipv6_takes_a_count_only_after_brackets(void **state)
{
    assert_parsed("[::1]:2", "::1*2");
    assert_parsed("::1,[::1]", "::1*2");
    assert_parsed("fd00::1:2", "fd00::1:2*1");
    assert_parsed("me@[fe80::1%eth0]:3,fe80::1%eth1", "me@fe80::1%eth0*3 fe80::1%eth1*1");
    assert_parsed("::ffff:10.0.0.1", "::ffff:10.0.0.1*1");
    assert_refused("a:1:2", "neither NAME:SLOTS nor an IPv6 address");
    assert_refused("[::1", "bad range");
    assert_refused("[::1]2", "bad range");
    assert_refused("[::1]:", "must be a number");
    assert_refused("fe80::1%", "zone name is missing");
}

static void bad_counts_are_refused(void **state)
{
    const char *const texts[] = {"a:", "a:0", "a:-1", "a:+1", "a:2x", "a:1000001", "a:4294967297"};
    for (size_t i = 0; i < ARRAY_LEN(texts); i++)
        assert_refused(texts[i], "must be a number from 1 to 1000000");
    assert_refused("a:1000000,a", "limit of 1000000 slots");
    assert_refused(":2", "host name is missing");
    assert_refused(" , ", "no host is named");
}

static void no_name_can_be_an_option_or_reach_a_shell(void **state)
{
    assert_refused("-v", "is not a host name");
    assert_refused("-[1-2]", "is not a host name");
    assert_refused("me@-v", "is not a host name");
    assert_refused("-l@n1", "is not a user name");
    assert_refused("..", "is not a host name");
    assert_refused("a\033b", "'a\\x1bb' is not a host name");

    const char *const forms[] = {"a_b", "a_b@n1", "fe80::1%a_b"};
    for (const char *bad = " \t\n\r\x7f\xc3!\"#$%&'()*+/;<=>?\\^`{|}~"; *bad; bad++) {
        for (size_t i = 0; i < ARRAY_LEN(forms); i++) {
            char *text = xstrdup(forms[i]);
            text[strcspn(text, "_")] = *bad;
            assert_refused(text, "may hold only");
            free(text);
        }
    }
}

static void long_names_are_refused(void **state)
{
    char name[HOSTLIST_MAX_NAME + 2] = {0};
    memset(name, 'a', HOSTLIST_MAX_NAME + 1);
    assert_refused(name, "longer than 255");

    struct hostlist list = {0};
    assert_true(hostlist_parse(&list, name + 1, NULL));
    assert_non_null(hostlist_find(&list, name + 1));
    assert_null(hostlist_find(&list, name));
    hostlist_clear(&list);
}

static void a_refused_merge_changes_nothing(void **state)
{
    struct hostlist list = {0};
    struct error err;
    char name[] = "a", user[] = "me";
    assert_true(hostlist_add(&list, &(struct host){.name = name, .port = 22}, &err));
    assert_false(hostlist_add(&list, &(struct host){.name = name, .user = user, .port = 23}, &err));
    assert_string_equal(err.text, "a is given both port=22 and port=23");
    assert_hosts(&list, "a*0,port=22");
    hostlist_clear(&list);
}

/* Writes a random pair of brackets, and lists the numbers that it stands for. */
static void write_random_group(unsigned *seed, FILE *pattern, struct strv *numbers)
{
    for (unsigned i = 0, ranges = 1 + below(seed, 3); i < ranges; i++) {
        unsigned first = below(seed, 105), last = first + below(seed, 4);
        int width = (int)below(seed, 5);
        fprintf(pattern, "%c%0*u", i ? ',' : '[', width, first);
        if (last > first || below(seed, 2))
            fprintf(pattern, "-%0*u", width, last);
        for (unsigned number = first; number <= last; number++)
            strv_take(numbers, xasprintf("%0*u", width, number));
    }
    fputc(']', pattern);
}

static char *random_pattern(unsigned *seed, struct strv *names)
{
    const char *const literals[] = {"", "n", "-ib", ".rack0"};
    char *text;
    size_t size;
    FILE *pattern = must_have(open_memstream(&text, &size));
    strv_add(names, "h");
    fputc('h', pattern);
    for (unsigned groups = below(seed, 4); groups > 0; groups--) {
        struct strv numbers = {0}, longer = {0};
        const char *literal = literals[below(seed, ARRAY_LEN(literals))];
        write_random_group(seed, pattern, &numbers);
        fputs(literal, pattern);
        for (size_t i = 0; i < names->count; i++)
            for (size_t k = 0; k < numbers.count; k++)
                strv_take(&longer, xasprintf("%s%s%s", names->items[i], numbers.items[k], literal));
        strv_clear(&numbers);
        strv_clear(names);
        *names = longer;
    }
    fclose(pattern);
    return text;
}

static bool expect_next_name(void *arg, char *name, struct error *err)
{
    char ***next = arg;
    assert_non_null(**next);
    assert_string_equal(name, *(*next)++);
    return true;
}

static void random_patterns_expand_to_the_names_they_were_built_from(void **state)
{
    unsigned seed = 20240229;
    for (int round = 0; round < 500; round++) {
        struct strv names = {0};
        char *pattern = random_pattern(&seed, &names);
        uint32_t count = (uint32_t)names.count;
        char **next = names.items;
        assert_false(hostrange_expand(pattern, count - 1, expect_next_name, &next, NULL));
        assert_ptr_equal(next, names.items);
        assert_true(hostrange_expand(pattern, count, expect_next_name, &next, NULL));
        assert_null(*next);
        free(pattern);
        strv_clear(&names);
    }
}

static void random_text_yields_only_safe_names(void **state)
{
    const char alphabet[] = "[[]],,--::@%*019an. ;";
    const char safe[] = "0123456789an.-:%";
    unsigned seed = 7, hosts = 0;
    for (int round = 0; round < 50000; round++) {
        char text[10] = {0};
        struct hostlist list = {0};
        for (unsigned i = 0, length = below(&seed, sizeof text); i < length; i++)
            text[i] = alphabet[below(&seed, sizeof alphabet - 1)];
        hostlist_parse(&list, text, NULL);
        for (size_t i = 0; i < list.count; i++, hosts++) {
            const char *name = list.hosts[i].name;
            assert_true(*name && *name != '-' && !name[strspn(name, safe)]);
        }
        hostlist_clear(&list);
    }
    assert_true(hosts > 1000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_mention_without_a_count_is_one_slot),
        cmocka_unit_test(names_are_compared_whole_and_kept_as_written),
        cmocka_unit_test(ranges_keep_their_order_and_padding),
        cmocka_unit_test(malformed_ranges_are_refused),
        cmocka_unit_test(huge_ranges_are_refused_before_they_are_expanded),
        cmocka_unit_test(the_largest_list_can_be_built_merged_and_searched),
        cmocka_unit_test(a_user_belongs_to_every_host_of_its_entry),
        cmocka_unit_test(ipv6_takes_a_count_only_after_brackets),
        cmocka_unit_test(bad_counts_are_refused),
        cmocka_unit_test(no_name_can_be_an_option_or_reach_a_shell),
        cmocka_unit_test(long_names_are_refused),
        cmocka_unit_test(a_refused_merge_changes_nothing),
        cmocka_unit_test(random_patterns_expand_to_the_names_they_were_built_from),
        cmocka_unit_test(random_text_yields_only_safe_names),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
