/* Parameters are global, so each test uses names of its own. */
#include "opal/mca/component.h"
#include "test/unit/support.h"

static void set(const char *name, const char *value, enum param_source source)
{
    assert_true(param_set(name, value, source, NULL, NULL));
}

static void the_stronger_source_wins_and_among_equals_the_later(void **state)
{
    for (enum param_source first = 0; first <= PARAM_COMMAND_LINE; first++) {
        for (enum param_source second = 0; second <= PARAM_COMMAND_LINE; second++) {
            char *name = xasprintf("order_%u_%u", first, second);
            set(name, "first", first);
            set(name, "second", second);
            assert_string_equal(param_get(name, ""), first > second ? "first" : "second");
            free(name);
        }
    }
}

static void an_empty_value_brings_back_the_fallback(void **state)
{
    assert_null(param_get("emptied", NULL));
    set("emptied", "site", PARAM_SITE_FILE);
    set("emptied", "", PARAM_COMMAND_LINE);
    assert_string_equal(param_get("emptied", "fallback"), "fallback");
}

static void a_file_from_windows_is_read_like_any_other(void **state)
{
    write_file("f", "\xef\xbb\xbfWin-One = a b\r\n# note\r\n\r\nwin_two=x=Y # note\r\n");
    assert_true(param_read_file("f", PARAM_USER_FILE, NULL, NULL));
    assert_true(param_read_file("missing", PARAM_USER_FILE, NULL, NULL));
    assert_string_equal(param_get("win_one", ""), "a b");
    assert_string_equal(param_get("win_two", ""), "x=Y");
}

static bool refuse_bad(const char *name, const char *value, enum param_source source,
                       struct error *err)
{
    return strcmp(value, "bad") != 0 || error_set(err, "%s is bad", name);
}

static void a_refused_value_names_its_origin_and_is_not_kept(void **state)
{
    struct error err;
    write_file("f", "checked = good\nCHECKED = bad\n");
    assert_false(param_read_file("f", PARAM_SITE_FILE, refuse_bad, &err));
    assert_string_equal(err.text, "f:2: checked is bad");
    write_file("f", "checked\n");
    assert_false(param_read_file("f", PARAM_SITE_FILE, NULL, &err));
    assert_string_equal(err.text, "f:1: expected name = value, not \"checked\"");
    setenv("ORTED_CHECKED", "bad", 1);
    assert_false(param_read_environment(refuse_bad, &err));
    unsetenv("ORTED_CHECKED");
    assert_string_equal(err.text, "ORTED_CHECKED: checked is bad");
    assert_string_equal(param_get("checked", ""), "good");
}

static void a_variable_beats_the_files_but_not_the_command_line(void **state)
{
    setenv("ORTED_ENV_ONE", "variable", 1);
    setenv("ORTED_ENV_TWO", "variable", 1);
    set("env-two", "option", PARAM_COMMAND_LINE);
    assert_true(param_read_environment(NULL, NULL));
    set("env-one", "file", PARAM_USER_FILE);
    assert_string_equal(param_get("env_one", ""), "variable");
    assert_string_equal(param_get("env_two", ""), "option");
}

static void imported_values_replace_the_importers_own(void **state)
{
    struct strv pairs = {0};
    set("carried", "a=b #c", PARAM_SITE_FILE);
    param_export(&pairs);
    set("carried", "local", PARAM_ENVIRONMENT);
    param_import(&pairs);
    assert_string_equal(param_get("carried", ""), "a=b #c");
    strv_clear(&pairs);
}

static bool can_run;

static bool probe(void)
{
    return can_run;
}

static const struct component low = {"low", 2, 1, NULL}, middle = {"middle", 2, 5, NULL},
                              high = {"high", 2, 9, probe};
static const struct component *const built_in[] = {&low, &high, &middle, NULL};
static const struct framework demo = {"demo", 2, built_in};

/* Where the build put test/unit/plugins. */
static char *plugin_folder;

static void the_highest_priority_that_can_run_is_selected(void **state)
{
    set("demo", "", PARAM_COMMAND_LINE);
    can_run = true;
    assert_ptr_equal(component_select(&demo, NULL), &high);
    can_run = false;
    assert_ptr_equal(component_select(&demo, NULL), &middle);

    struct error err;
    const struct component *const only[] = {&high, NULL};
    assert_null(component_select(&(struct framework){"demo", 2, only}, &err));
    assert_string_equal(err.text, "no demo component can run here");
}

static void a_named_component_is_selected_whatever_its_probe_says(void **state)
{
    can_run = false;
    set("demo", "high", PARAM_COMMAND_LINE);
    assert_ptr_equal(component_select(&demo, NULL), &high);
}

static void a_plugin_is_loaded_from_any_folder_of_the_path(void **state)
{
    struct error err;
    char *path = xasprintf("missing::%s", plugin_folder);
    component_set_plugin_path(path);
    free(path);
    set("demo", "good", PARAM_COMMAND_LINE);
    const struct component *plugin = component_select(&demo, &err);
    if (!plugin)
        fail_msg("%s", err.text);
    assert_string_equal(plugin->name, "good");
    assert_true(plugin->probe());
    assert_ptr_equal(component_find(&demo, "good", NULL), plugin);
}

static void assert_not_found(const char *name, const char *cause)
{
    struct error err;
    assert_null(component_find(&demo, name, &err));
    assert_contains(err.text, cause);
}

static void a_plugin_for_another_interface_is_refused(void **state)
{
    component_set_plugin_path(plugin_folder);
    assert_not_found("old", "demo_old.so was built for demo interface 1, but this is interface 2");
}

static void a_missing_or_broken_plugin_is_explained(void **state)
{
    char *good = path_join(plugin_folder, "demo_good.so");
    assert_int_equal(symlink(good, "demo_renamed.so"), 0);
    free(good);
    write_file("demo_junk.so", "junk");
    component_set_plugin_path(".");
    assert_not_found("renamed", "demo_renamed_component");
    assert_not_found("junk", "cannot load a plugin: ./demo_junk.so");
    assert_not_found("none", "neither built in (low, high, middle) nor a plugin in .");
}

static void no_file_is_opened_for_a_built_in_name_or_a_path(void **state)
{
    assert_true(folder_make("demo_a", 0700));
    write_file("demo_a/b.so", "junk");
    write_file("demo_low.so", "junk");
    component_set_plugin_path(".");
    assert_ptr_equal(component_find(&demo, "low", NULL), &low);
    assert_not_found("a/b", "there is no demo component \"a/b\"");
}

int main(void)
{
    char *start = must_have(getcwd(NULL, 0));
    plugin_folder = path_join(start, "test/unit/plugins");
    free(start);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_stronger_source_wins_and_among_equals_the_later),
        cmocka_unit_test(an_empty_value_brings_back_the_fallback),
        scratch_test(a_file_from_windows_is_read_like_any_other),
        scratch_test(a_refused_value_names_its_origin_and_is_not_kept),
        cmocka_unit_test(a_variable_beats_the_files_but_not_the_command_line),
        cmocka_unit_test(imported_values_replace_the_importers_own),
        cmocka_unit_test(the_highest_priority_that_can_run_is_selected),
        cmocka_unit_test(a_named_component_is_selected_whatever_its_probe_says),
        cmocka_unit_test(a_plugin_is_loaded_from_any_folder_of_the_path),
        cmocka_unit_test(a_plugin_for_another_interface_is_refused),
        scratch_test(a_missing_or_broken_plugin_is_explained),
        scratch_test(no_file_is_opened_for_a_built_in_name_or_a_path),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
