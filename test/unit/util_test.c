#include "opal/util/bytebuf.h"
#include "opal/util/env.h"
#include "opal/util/idset.h"
#include "opal/util/text.h"
#include "opal/util/words.h"
#include "test/unit/support.h"

static void trimming_keeps_the_inside(void **state)
{
    char text[] = " \t a  b\r\n", blank[] = " \n";
    assert_string_equal(text_trim(text), "a  b");
    assert_string_equal(text_trim(blank), "");
}

static void printable_text_is_escaped_and_never_cut_inside_an_escape(void **state)
{
    const char text[] = "a\033\n\x7f\xc3\xa9", whole[] = "a\\x1b\\x0a\\x7f\xc3\xa9";
    char out[32];
    assert_string_equal(text_printable(out, sizeof out, text), whole);
    for (size_t size = 1; size < sizeof whole; size++) {
        char *cut = text_printable(xmalloc(size), size, text);
        const char *escape = strrchr(cut, '\\');
        assert_true(strlen(cut) < size && text_starts_with(whole, cut));
        assert_true(!escape || strlen(escape) >= 4);
        free(cut);
    }
}

static void a_number_is_plain_digits_within_its_bounds(void **state)
{
    const char *const bad[] = {
        "", " 5", "5 ", "+5", "-5", "0x5", "5.0", "1", "11", "4294967301", "18446744073709551621"};
    uint32_t value;
    assert_true(text_to_number("4294967295", 0, UINT32_MAX, &value));
    assert_int_equal(value, UINT32_MAX);
    assert_true(text_to_number("010", 2, 10, &value));
    for (size_t i = 0; i < ARRAY_LEN(bad); i++)
        assert_false(text_to_number(bad[i], 2, 10, &value));
    assert_int_equal(value, 10);
}

static void a_flag_has_four_spellings_in_any_case(void **state)
{
    const char *const pairs[][2] = {{"YES", "no"}, {"true", "False"}, {"On", "OFF"}, {"1", "0"}};
    bool value = false;
    for (size_t i = 0; i < ARRAY_LEN(pairs); i++) {
        assert_true(text_to_bool(pairs[i][0], &value) && value);
        assert_true(text_to_bool(pairs[i][1], &value) && !value);
    }
    assert_false(text_to_bool("", &value) || text_to_bool("2", &value));
}

static void a_time_takes_a_unit_or_colons(void **state)
{
    const struct {
        const char *text;
        double seconds;
    } good[] = {{"0", 0},     {"1.5", 1.5},  {".5s", 0.5}, {"250ms", 0.25},      {"2m", 120},
                {"2H", 7200}, {"1d", 86400}, {"1:30", 90}, {"1:02:03.5", 3723.5}};
    const char *const bad[] = {"",    ".",    "s",   "-1",    "+1",      " 1",
                               "1e3", "0x10", "inf", "nan",   "1.2.3",   "1 s",
                               "1w",  "1:",   ":1",  "1:30s", "1:2:3:4", "99999d"};
    double seconds;
    for (size_t i = 0; i < ARRAY_LEN(good); i++) {
        assert_true(text_to_seconds(good[i].text, &seconds));
        assert_float_equal((float)seconds, (float)good[i].seconds, 1e-4f);
    }
    for (size_t i = 0; i < ARRAY_LEN(bad); i++)
        if (text_to_seconds(bad[i], &seconds))
            fail_msg("'%s' was accepted", bad[i]);
}

/* Adds the arguments that a command would get from `text` in sh. */
static void split_with_sh(struct strv *words, const char *text)
{
    char *script = xasprintf("printf '%%s\\000' %s", text), *word = NULL;
    write_file("script", script);
    FILE *out = must_have(popen("sh ./script", "r"));
    for (size_t room = 0; getdelim(&word, &room, '\0', out) > 0;)
        strv_add(words, word);
    assert_int_equal(pclose(out), 0);
    free(word);
    free(script);
}

static void assert_sh_and_split_give(const char *text, const struct strv *expected)
{
    struct strv ours = {0}, theirs = {0};
    assert_true(words_split(&ours, text));
    split_with_sh(&theirs, text);
    assert_int_equal(ours.count, expected->count);
    assert_int_equal(theirs.count, expected->count);
    for (size_t i = 0; i < expected->count; i++) {
        assert_string_equal(ours.items[i], expected->items[i]);
        assert_string_equal(theirs.items[i], expected->items[i]);
    }
    strv_clear(&ours);
    strv_clear(&theirs);
}

static void words_are_split_as_sh_splits_them(void **state)
{
    char *words[] = {(char[]){"a"},     (char[]){"b c"},       (char[]){""},
                     (char[]){"de\\f"}, (char[]){"\"$\\\\g'"}, (char[]){"h i"}};
    assert_sh_and_split_give(" a\t'b c' \"\" d'e\\'f \"\\\"\\$\\\\\\g'\" h\\ i ",
                             &(struct strv){words, ARRAY_LEN(words)});
}

static void splitting_expands_nothing_and_refuses_an_open_quote(void **state)
{
    struct strv words = {0};
    assert_true(words_split(&words, "$HOME * ~ a\\"));
    assert_items(&words, "$HOME|*|~|a\\");
    assert_false(words_split(&words, "a 'b c"));
    assert_false(words_split(&words, "\"a\\\""));
    strv_clear(&words);
}

static void quoted_random_words_reach_sh_unchanged(void **state)
{
    const char alphabet[] = "QZ09 \t\n\r'\"\\$`!*?[]{}()<>|&;#~=%^,-\x7f\xc3\xa9";
    struct strv words = {0}, quoted = {0};
    unsigned seed = 1;
    for (int round = 0; round < 2000; round++) {
        char word[8] = "";
        for (unsigned i = 0, length = below(&seed, sizeof word); i < length; i++)
            word[i] = alphabet[below(&seed, sizeof alphabet - 1)];
        strv_add(&words, word);
        strv_take(&quoted, words_quote(word));
    }
    char *text = strv_join(&quoted, " ");
    assert_sh_and_split_give(text, &words);
    assert_owned_text(words_quote("/opt/a-1.2/b_c"), "/opt/a-1.2/b_c");
    free(text);
    strv_clear(&words);
    strv_clear(&quoted);
}

static void an_idset_agrees_with_an_array_of_flags(void **state)
{
    bool model[300] = {0};
    struct idset set = {0};
    unsigned seed = 2;
    for (int round = 0; round < 3000; round++) {
        uint32_t id = below(&seed, ARRAY_LEN(model)), count = 0, next = IDSET_END;
        bool adds = below(&seed, 4) == 0;
        assert_int_equal(adds ? idset_add(&set, id) : idset_remove(&set, id), model[id] != adds);
        model[id] = adds;
        for (uint32_t i = ARRAY_LEN(model); i-- > 0; count += model[i]) {
            next = model[i] ? i : next;
            assert_true(idset_has(&set, i) == model[i] && idset_next(&set, i) == next);
        }
        assert_int_equal(set.count, count);
    }
    assert_false(idset_has(&set, IDSET_END));
    idset_clear(&set);
    assert_int_equal(idset_next(&set, 0), IDSET_END);
}

static void a_list_ends_with_null_at_every_length(void **state)
{
    struct strv list = {0};
    for (size_t i = 1; i < 70; i++) {
        strv_take(&list, xasprintf("%zu", i));
        assert_int_equal(list.count, i);
        assert_null(list.items[i]);
    }
    assert_true(strv_contains(&list, "69"));
    assert_false(strv_contains(&list, "0"));
    strv_clear(&list);
}

static void splitting_a_list_drops_empty_pieces(void **state)
{
    struct strv list = {0}, copy = {0};
    strv_split(&list, ",:", ",:");
    assert_items(&list, "");
    strv_split(&list, ",a,:b c:", ",:");
    strv_add(&copy, "");
    strv_add_all(&copy, &list);
    assert_items(&list, "a|b c");
    assert_items(&copy, "|a|b c");
}

static void variables_are_found_by_their_whole_name(void **state)
{
    struct strv env = {0}, changes = {0};
    env_set(&env, "AB", "x=%d", 1);
    assert_null(env_get(&env, "A"));
    assert_null(env_get(&env, "ABC"));
    env_set(&env, "A", "%s", "");
    env_default(&env, "A", "unused");
    env_default(&env, "B", "2");
    env_set(&env, "AB", "%s,y", env_get(&env, "AB"));
    strv_split(&changes, "B=3 C=4", " ");
    env_apply(&env, &changes);
    strv_clear(&changes);
    assert_items(&env, "AB=x=1,y|A=|B=3|C=4");
}

static void only_a_star_makes_a_name_a_prefix(void **state)
{
    const char *const names[] = {"PMI_*", "PATH", NULL};
    assert_true(env_entry_matches("PMI_RANK=1", names));
    assert_true(env_entry_matches("PATH=", names));
    assert_false(env_entry_matches("PMIX_RANK=1", names));
    assert_false(env_entry_matches("PATHS=1", names));
    assert_false(env_entry_matches("PAT=H", names));
}

static void bytes_keep_their_order_through_growth_and_drops(void **state)
{
    unsigned seed = 3;
    uint8_t *data = random_bytes(&seed, 50000);
    struct bytebuf buffer = {0};
    for (size_t first = 0, end = 0; end < 49000;) {
        size_t added = 1 + below(&seed, 1000), dropped = below(&seed, added);
        bytebuf_add(&buffer, data + end, added);
        bytebuf_drop(&buffer, dropped);
        end += added;
        first += dropped;
        assert_int_equal(buffer.size, end - first);
        assert_memory_equal(buffer.data, data + first, buffer.size);
    }
    bytebuf_clear(&buffer);
    free(data);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(trimming_keeps_the_inside),
        cmocka_unit_test(printable_text_is_escaped_and_never_cut_inside_an_escape),
        cmocka_unit_test(a_number_is_plain_digits_within_its_bounds),
        cmocka_unit_test(a_flag_has_four_spellings_in_any_case),
        cmocka_unit_test(a_time_takes_a_unit_or_colons),
        scratch_test(words_are_split_as_sh_splits_them),
        cmocka_unit_test(splitting_expands_nothing_and_refuses_an_open_quote),
        scratch_test(quoted_random_words_reach_sh_unchanged),
        cmocka_unit_test(an_idset_agrees_with_an_array_of_flags),
        cmocka_unit_test(a_list_ends_with_null_at_every_length),
        cmocka_unit_test(splitting_a_list_drops_empty_pieces),
        cmocka_unit_test(variables_are_found_by_their_whole_name),
        cmocka_unit_test(only_a_star_makes_a_name_a_prefix),
        cmocka_unit_test(bytes_keep_their_order_through_growth_and_drops),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
