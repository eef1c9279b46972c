/* The lines of PMI-1, and the store that they fill. */
#include "opal/util/bytebuf.h"
#include "orted/coll/store.h"
#include "orted/pmi/pmi1_request.h"
#include "test/unit/support.h"

static void assert_fields(const char *text, const char *expected)
{
    struct pmi1_request request;
    struct strv fields = {0};
    char *line = xstrdup(text);
    pmi1_request_parse(&request, line);
    for (size_t i = 0; i < request.count; i++)
        strv_take(&fields, xasprintf("%s:%s", request.fields[i].key, request.fields[i].value));
    assert_items(&fields, expected);
    free(line);
}

static void fields_are_split_at_spaces_and_their_first_equals_sign(void **state)
{
    assert_fields("cmd=get kvsname=k key=a=b", "cmd:get|kvsname:k|key:a=b");
    assert_fields("  cmd=init  stray key= end", "cmd:init|key:");
    assert_fields("", "");
}

static void a_value_or_message_takes_the_rest_of_the_line(void **state)
{
    assert_fields("cmd=put value= a key=b ", "cmd:put|value: a key=b ");
    assert_fields("cmd=abort message=it broke", "cmd:abort|message:it broke");
    assert_fields("values=a b=c", "values:a|b:c");
}

static void fields_past_the_limit_are_dropped(void **state)
{
    assert_fields("a=1 b=2 c=3 d=4 e=5 f=6 g=7 h=8 i=9", "a:1|b:2|c:3|d:4|e:5|f:6|g:7|h:8");
}

static void a_field_is_found_by_its_whole_key_or_is_empty(void **state)
{
    struct pmi1_request request;
    char line[] = "keys=1 key=2 key=3";
    pmi1_request_parse(&request, line);
    assert_string_equal(pmi1_request_get(&request, "key"), "2");
    assert_string_equal(pmi1_request_get(&request, "k"), "");
}

static void the_last_value_of_a_key_is_kept(void **state)
{
    struct store store = {0};
    assert_null(store_get(&store, "a"));
    store_put(&store, "a", "1");
    store_put(&store, "a", "");
    assert_string_equal(store_get(&store, "a"), "");
    assert_null(store_get(&store, "A"));
    store_clear(&store);
    assert_null(store_get(&store, "a"));
}

static void after_merging_all_news_every_node_agrees(void **state)
{
    struct store nodes[4] = {0};
    struct bytebuf news = {0};
    unsigned seed = 13, model[300] = {0};
    char key[16], value[16];
    for (size_t node = 0; node < ARRAY_LEN(nodes); node++) {
        for (int put = 0; put < 100; put++) {
            unsigned index = below(&seed, ARRAY_LEN(model));
            model[index] = 1 + below(&seed, 100000);
            snprintf(key, sizeof key, "%u", index);
            snprintf(value, sizeof value, "%u", model[index]);
            store_put(&nodes[node], key, value);
        }
        bytebuf_add(&news, nodes[node].news.data, nodes[node].news.size);
        dss_buffer_clear(&nodes[node].news);
    }
    for (size_t node = 0; node < ARRAY_LEN(nodes); node++) {
        assert_true(store_merge(&nodes[node], &(struct dss_bytes){news.data, news.size}));
        assert_int_equal(nodes[node].news.size, 0); /* what was heard is not passed on again */
        for (unsigned index = 0; index < ARRAY_LEN(model); index++) {
            snprintf(key, sizeof key, "%u", index);
            const char *found = store_get(&nodes[node], key);
            assert_int_equal(found ? strtoul(found, NULL, 10) : 0, model[index]);
        }
        store_clear(&nodes[node]);
    }
    bytebuf_clear(&news);
}

static void truncated_news_are_refused(void **state)
{
    struct store from = {0}, to = {0};
    store_put(&from, "key", "value");
    for (size_t size = 1; size < from.news.size; size++) {
        struct dss_bytes news = {xmemdup(from.news.data, size), size};
        assert_false(store_merge(&to, &news));
        assert_null(store_get(&to, "key"));
        free(news.data);
    }
    store_clear(&from);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fields_are_split_at_spaces_and_their_first_equals_sign),
        cmocka_unit_test(a_value_or_message_takes_the_rest_of_the_line),
        cmocka_unit_test(fields_past_the_limit_are_dropped),
        cmocka_unit_test(a_field_is_found_by_its_whole_key_or_is_empty),
        cmocka_unit_test(the_last_value_of_a_key_is_kept),
        cmocka_unit_test(after_merging_all_news_every_node_agrees),
        cmocka_unit_test(truncated_news_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
