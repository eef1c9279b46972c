#include "orted/tools/directives.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "opal/mca/param.h"
#include "opal/util/text.h"
#include "orted/job/pattern.h"

/* Any start of a name will do, and the first row that fits is taken. */
struct directive {
    const char *name;
    const char *setting; /* NULL: it asks for what always happens */
    enum { SWITCH, OPPOSITE, VALUE, FILE_STEM } kind;
};

static const struct directive of_output[] = {
    {"tag", "tag_output", SWITCH},
    {"timestamp", "timestamp_output", SWITCH},
    {"merge-stderr-to-stdout", "merge_stderr_to_stdout", SWITCH},
    {"directory", "output_filename", VALUE},
    {"filename", "outfile_pattern", FILE_STEM},
    {"copy", "copy_output", SWITCH},
    {"nocopy", "copy_output", OPPOSITE},
    {"raw", NULL, SWITCH},
    {0},
};

static const struct directive of_display[] = {
    {"map", "report_bindings", SWITCH},      {"map-devel", "report_bindings", SWITCH},
    {"bindings", "report_bindings", SWITCH}, {"allocation", "report_bindings", SWITCH},
    {"parseable", "json", SWITCH},           {0},
};

static const struct directive of_runtime[] = {
    {"error-nonzero-status", "keep_going", OPPOSITE},
    {"recoverable", "keep_going", SWITCH},
    {"donotlaunch", "dry_run", SWITCH},
    {"timeout", "timeout", VALUE},
    {"spawn-timeout", "launch_timeout", VALUE},
    {"show-progress", NULL, SWITCH},
    {"get-stack-traces", "get_stack_traces", SWITCH},
    {"report-state-on-timeout", NULL, SWITCH},
    {"stop-on-exec", "stop_on_exec", SWITCH},
    {"stop-in-init", "stop_in_init", SWITCH},
    {"fwd-environment", NULL, SWITCH},
    {0},
};

static bool refuse(const struct directive *table, const char *name, struct error *err)
{
    struct strv names = {0};
    for (; table->name; table++)
        strv_add(&names, table->name);
    char *list = strv_join(&names, ", ");
    error_set(err, "\"%s\" is not supported; use %s", name, list);
    free(list);
    strv_clear(&names);
    return false;
}

/* Unlike Hydra's files, these are copies unless the user says otherwise. */
static bool set_file_stem(struct parser *parser, const char *stem, struct error *err)
{
    char *plain = pattern_escape(stem);
    char *out = xasprintf("%s.%%r.out", plain);
    char *errors = xasprintf("%s.%%r.err", plain);
    param_set("copy_output", "yes", PARAM_SITE_FILE, NULL, NULL);
    bool ok = parser_set(parser, "outfile_pattern", out, err) &&
              parser_set(parser, "errfile_pattern", errors, err);
    free(errors);
    free(out);
    free(plain);
    return ok;
}

static bool apply(struct parser *parser, const struct directive *row, const char *value,
                  struct error *err)
{
    bool is_on = true;
    if (row->kind == VALUE || row->kind == FILE_STEM) {
        if (!value || !*value)
            return error_set(err, "%s needs =VALUE", row->name);
        return row->kind == VALUE ? parser_set(parser, row->setting, value, err)
                                  : set_file_stem(parser, value, err);
    }
    if (value && !text_to_bool(value, &is_on))
        return error_set(err, "%s: \"%s\" is not true or false", row->name, value);
    if (!row->setting)
        return is_on || error_set(err, "%s cannot be switched off", row->name);
    return parser_set(parser, row->setting, is_on == (row->kind == SWITCH) ? "yes" : "no", err);
}

static bool read_one(struct parser *parser, const struct directive *table, char *text,
                     struct error *err)
{
    const char *name = strsep(&text, "=");
    for (const struct directive *row = table; row->name && *name; row++)
        if (strncasecmp(row->name, name, strlen(name)) == 0)
            return apply(parser, row, text, err);
    return refuse(table, name, err);
}

static bool read_list(struct parser *parser, const struct directive *table, const char *text,
                      const char *separators, struct error *err)
{
    struct strv list = {0};
    strv_split(&list, text, separators);
    bool ok = list.count > 0 || refuse(table, text, err);
    for (size_t i = 0; i < list.count && ok; i++)
        ok = read_one(parser, table, list.items[i], err);
    strv_clear(&list);
    return ok;
}

bool directives_of_output(struct parser *parser, const char *value, struct error *err)
{
    return read_list(parser, of_output, value, ",:", err);
}

bool directives_of_display(struct parser *parser, const char *value, struct error *err)
{
    return read_list(parser, of_display, value, ",:", err);
}

/* Here a ':' belongs to a time. */
bool directives_of_runtime(struct parser *parser, const char *value, struct error *err)
{
    return read_list(parser, of_runtime, value, ",", err);
}
