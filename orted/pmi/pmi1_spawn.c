#include "orted/pmi/pmi1_spawn.h"

#include <stdlib.h>
#include <string.h>

#include "opal/util/env.h"
#include "opal/util/text.h"

static const char *numbered(const struct strv *block, const char *prefix, unsigned number)
{
    char name[32];
    snprintf(name, sizeof name, "%s%u", prefix, number);
    return env_get(block, name);
}

static uint32_t count_of(const struct strv *block, const char *name)
{
    uint32_t count = 0;
    const char *text = env_get(block, name);
    if (text)
        text_to_number(text, 0, JOB_MAX_RANKS, &count);
    return count;
}

/* Adds the pairs of two numbered series, such as info_key_0 and info_val_0. */
static void read_pairs(const struct strv *block, const char *keys, const char *values,
                       struct strv *pairs)
{
    for (unsigned i = 0; numbered(block, keys, i) && numbered(block, values, i); i++)
        env_set(pairs, numbered(block, keys, i), "%s", numbered(block, values, i));
}

static bool read_app(const struct strv *block, struct app *app)
{
    struct strv info = {0};
    read_pairs(block, "info_key_", "info_val_", &info);
    const char *program = env_get(block, "execname"), *path = env_get(&info, "path");
    const char *hosts = env_get(&info, "host") ? env_get(&info, "host") : env_get(&info, "hosts");
    *app = (struct app){.count = count_of(block, "nprocs"),
                        .folder = xstrdup(env_get(&info, "wdir")),
                        .wishes.hosts = xstrdup(hosts)};
    if (program)
        strv_take(&app->argv,
                  path && *program != '/' ? xasprintf("%s/%s", path, program) : xstrdup(program));
    for (unsigned i = 1; numbered(block, "arg", i); i++)
        strv_add(&app->argv, numbered(block, "arg", i));
    bool ok = program && app->count > 0 && !env_get(&info, "hostfile");
    strv_clear(&info);
    return ok;
}

bool pmi1_spawn_wants(const struct pmi1_spawn *spawn, const char *line)
{
    return spawn->is_in_block || strcmp(line, "mcmd=spawn") == 0;
}

bool pmi1_spawn_add_line(struct pmi1_spawn *spawn, const char *line)
{
    spawn->is_in_block = strcmp(line, "endcmd") != 0;
    if (spawn->is_in_block) {
        strv_add(&spawn->block, line);
        return false;
    }
    struct job_spec *spec = &spawn->request.spec;
    spec->apps = xreallocarray(spec->apps, spec->app_count + 1, sizeof *spec->apps);
    spawn->is_invalid |= !read_app(&spawn->block, &spec->apps[spec->app_count++]);
    read_pairs(&spawn->block, "preput_key_", "preput_val_", &spec->keys);
    bool is_whole = spec->app_count >= count_of(&spawn->block, "totspawns");
    strv_clear(&spawn->block);
    return is_whole;
}

void pmi1_spawn_clear(struct pmi1_spawn *spawn)
{
    message_free(MSG_SPAWN, &spawn->request);
    strv_clear(&spawn->block);
    *spawn = (struct pmi1_spawn){0};
}
