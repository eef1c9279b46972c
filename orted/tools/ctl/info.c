/* ortectl info: the frameworks with their components, and the settings. */
#include "opal/util/files.h"
#include "opal/util/json.h"
#include "opal/util/text.h"
#include "orted/dvm/frameworks.h"
#include "orted/job/settings.h"
#include "orted/tools/ctl/commands.h"

static void add_component(void *arg, const char *name, const char *file)
{
    json_object_set_new(arg, name, json_of_text(file ? file : "built in"));
}

static json_t *json_of_frameworks(void)
{
    char *daemon = path_beside_self(DAEMON_FROM_BIN);
    frameworks_set_plugin_path(daemon);
    free(daemon);
    json_t *all = json_object();
    for (const struct framework *const *each = frameworks; *each; each++) {
        json_t *components = json_object();
        component_list(*each, add_component, components);
        json_object_set_new(all, (*each)->name,
                            json_pack("{si so}", "version", (int)(*each)->interface_version,
                                      "components", components));
    }
    return all;
}

static json_t *json_of_settings(void)
{
    json_t *all = json_object();
    for (const struct setting *setting = settings; setting->name; setting++)
        json_object_set_new(all, setting->name,
                            json_pack("{so ss}", "value", json_of_text(setting_text(setting->name)),
                                      "source", param_origin(setting->name)));
    return all;
}

static void print_row(const char *first, const char *second, const json_t *third)
{
    char middle[64], last[400];
    printf(
        "%-24s %-17s %s\n", first, text_printable(middle, sizeof middle, second),
        text_printable(last, sizeof last, json_is_string(third) ? json_string_value(third) : "-"));
}

static void print_tables(json_t *all_frameworks, json_t *all_settings)
{
    const char *name, *component;
    json_t *entry, *origin;
    printf("%-24s %-17s %s\n", "FRAMEWORK", "COMPONENT", "FROM");
    json_object_foreach (all_frameworks, name, entry) {
        json_object_foreach (json_object_get(entry, "components"), component, origin) {
            print_row(name, component, origin);
        }
    }
    printf("\n%-24s %-17s %s\n", "SETTING", "SOURCE", "VALUE");
    json_object_foreach (all_settings, name, entry) {
        print_row(name, json_string_value(json_object_get(entry, "source")),
                  json_object_get(entry, "value"));
    }
}

bool command_info(const struct invocation *call, struct error *err)
{
    json_t *all =
        json_pack("{so so}", "frameworks", json_of_frameworks(), "settings", json_of_settings());
    if (call->as_json)
        json_print(stdout, json_incref(all));
    else
        print_tables(json_object_get(all, "frameworks"), json_object_get(all, "settings"));
    json_decref(all);
    return true;
}
