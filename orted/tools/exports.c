#include "orted/tools/exports.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "opal/util/env.h"
#include "opal/util/files.h"

/* A login has these under any launcher, and programs are found by the first. */
#define ALWAYS_INHERITED "PATH,HOME"

static void add_entry(struct strv *env, const char *entry)
{
    env_apply(env, &(struct strv){(char **)&entry, 1});
}

bool export_into(struct strv *env, const char *text, struct error *err)
{
    if (!*text || *text == '=')
        return error_set(err, "\"%s\" is not NAME or NAME=VALUE", text);
    if (strchr(text, '=')) {
        add_entry(env, text);
        return true;
    }
    for (char **entry = environ; *entry; entry++)
        if (env_entry_matches(*entry, (const char *[]){text, NULL}))
            add_entry(env, *entry);
    return true;
}

bool export_variable(struct parser *parser, const char *value, struct error *err)
{
    return export_into(&parser->draft.app.env, value, err);
}

static bool export_pair(struct parser *parser, struct strv *env, const char *name,
                        struct error *err)
{
    if (!*name || strchr(name, '='))
        return export_into(env, name, err);
    const char *value = parser_next_word(parser);
    if (!value)
        return error_set(err, "it needs NAME VALUE or NAME=VALUE");
    env_set(env, name, "%s", value);
    return true;
}

bool export_to_program(struct parser *parser, const char *value, struct error *err)
{
    return export_pair(parser, &parser->draft.app.env, value, err);
}

bool export_to_job(struct parser *parser, const char *value, struct error *err)
{
    return export_pair(parser, &parser->common.app.env, value, err);
}

static bool inherit_only(const struct parser *parser, struct app *app, const char *list)
{
    strv_split(&app->inherited, ALWAYS_INHERITED, ",");
    strv_split(&app->inherited, list ? list : parser->option->text, ", ");
    return true;
}

bool export_only_to_program(struct parser *parser, const char *value, struct error *err)
{
    return inherit_only(parser, &parser->draft.app, value);
}

bool export_only_to_job(struct parser *parser, const char *value, struct error *err)
{
    return inherit_only(parser, &parser->common.app, value);
}

/* An empty element of a search path would mean the current folder. */
static char *put_before(const char *folder, const char *list)
{
    return list && *list ? xasprintf("%s:%s", folder, list) : xstrdup(folder);
}

bool export_path(struct parser *parser, const char *value, struct error *err)
{
    struct strv *env = &parser->draft.app.env;
    const char *own = env_get(env, "PATH");
    char *path = put_before(value, own ? own : env_get(&parser->spec->env, "PATH"));
    env_set(env, "PATH", "%s", path);
    free(path);
    return true;
}

bool export_prefix(struct parser *parser, const char *value, struct error *err)
{
    static const char *const lists[][2] = {{"PATH", "bin"}, {"LD_LIBRARY_PATH", "lib"}};
    char *prefix = path_join(parser->spec->folder, value);
    for (size_t i = 0; i < ARRAY_LEN(lists); i++) {
        char *folder = path_join(prefix, lists[i][1]);
        char *list = put_before(folder, env_get(&parser->spec->env, lists[i][0]));
        parser_export(parser, "", lists[i][0], list);
        free(list);
        free(folder);
    }
    free(prefix);
    return true;
}

void exports_finish(const struct parser *parser, const struct draft *draft, struct app *app)
{
    const struct app *common = &parser->common.app;
    strv_add_all(&app->env, &common->env);
    env_apply(&app->env, &draft->app.env);
    const struct strv *list =
        draft->app.inherited.count ? &draft->app.inherited : &common->inherited;
    if (list->count == 0 || strv_contains(list, "*"))
        return;
    strv_add_all(&app->inherited, list);
    strv_add_all(&app->inherited, &parser->named);
}
