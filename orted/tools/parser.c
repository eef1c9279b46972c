#include "orted/tools/parser.h"

#include <stdlib.h>
#include <string.h>

#include "opal/util/env.h"
#include "orted/job/settings.h"

#define WISHES                                                                                   \
    "map_by rank_by bind_to cpu_set cpu_kind rankfile gpu_mode ppn cpus_per_rank gpus_per_rank " \
    "use_hwthread_cpus nolocal"

bool names_include(const char *names, const char *word)
{
    size_t wanted = strlen(word);
    for (size_t length; *names; names += length + (names[length] == ' ')) {
        length = strcspn(names, " ");
        if (length == wanted && memcmp(names, word, length) == 0)
            return true;
    }
    return false;
}

const char *parser_next_word(struct parser *parser)
{
    return *parser->words ? *parser->words++ : NULL;
}

bool parser_set(struct parser *parser, const char *setting, const char *value, struct error *err)
{
    bool is_wish = names_include(WISHES, setting);
    bool is_taken = parser->reads_file && env_get(&parser->common.wishes, setting);
    if (!is_wish || (parser->draft_count == 0 && !is_taken)) {
        if (is_wish)
            env_set(&parser->common.wishes, setting, "%s", value);
        return param_set(setting, value, PARAM_COMMAND_LINE, setting_check, err);
    }
    env_set(&parser->draft.wishes, setting, "%s", value);
    return setting_check(setting, value, PARAM_COMMAND_LINE, err);
}

void parser_export(struct parser *parser, const char *prefix, const char *name, const char *value)
{
    char *variable = xasprintf("%s%s", prefix, name);
    env_set(&parser->spec->env, variable, "%s", value);
    strv_take(&parser->named, variable);
}

void parser_end_program(struct parser *parser)
{
    size_t count = parser->draft_count;
    if ((count & (count - 1)) == 0) /* the room doubles at each power of two */
        parser->drafts = xreallocarray(parser->drafts, 2 * count + 1, sizeof(struct draft));
    parser->drafts[parser->draft_count++] = parser->draft;
    parser->draft = (struct draft){0};
}

static void draft_clear(struct draft *draft)
{
    strv_clear(&draft->app.argv);
    strv_clear(&draft->app.env);
    strv_clear(&draft->app.inherited);
    free(draft->app.folder);
    free(draft->app.pset);
    strv_clear(&draft->hosts);
    strv_clear(&draft->wishes);
}

void parser_clear(struct parser *parser)
{
    draft_clear(&parser->draft);
    draft_clear(&parser->common);
    for (size_t i = 0; i < parser->draft_count; i++)
        draft_clear(&parser->drafts[i]);
    free(parser->drafts);
    strv_clear(&parser->named);
    strv_clear(&parser->notes);
    free(parser->app_file);
}
