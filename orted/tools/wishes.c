#include "orted/tools/wishes.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "opal/util/env.h"
#include "opal/util/text.h"
#include "orted/job/settings.h"

static bool add_hosts(struct draft *draft, const char *value, struct error *err)
{
    strv_add(&draft->hosts, value);
    return setting_check("host", value, PARAM_COMMAND_LINE, err);
}

bool wish_hosts(struct parser *parser, const char *value, struct error *err)
{
    return add_hosts(&parser->draft, value, err);
}

bool wish_hostfile(struct parser *parser, const char *value, struct error *err)
{
    if (parser->has_hostfile && parser->draft_count && strcmp(value, setting_text("hostfile")) != 0)
        return error_set(err, "a job has one host file; choose each program's hosts with -H");
    parser->has_hostfile = true;
    return parser_set(parser, "hostfile", value, err);
}

/* Hydra's counts are no limit. Frameworks send its options to `mpirun` too, and rely on that. */
static void lift_limits(void)
{
    param_set("oversubscribe", "yes", PARAM_SITE_FILE, NULL, NULL);
}

bool wish_hydra_hosts(struct parser *parser, const char *value, struct error *err)
{
    lift_limits();
    return add_hosts(&parser->common, value, err);
}

bool wish_hydra_hostfile(struct parser *parser, const char *value, struct error *err)
{
    lift_limits();
    return wish_hostfile(parser, value, err);
}

static bool map_by_pattern(struct parser *parser, const char *start, const char *end,
                           struct error *err)
{
    char *policy = xasprintf("ppr:%s%s", start, end);
    bool ok = parser_set(parser, "map_by", policy, err);
    free(policy);
    return ok;
}

bool wish_per_package(struct parser *parser, const char *value, struct error *err)
{
    return setting_check("ppn", value, PARAM_COMMAND_LINE, err) &&
           map_by_pattern(parser, value, ":package", err);
}

bool wish_per_object(struct parser *parser, const char *value, struct error *err)
{
    return map_by_pattern(parser, value, "", err);
}

bool wish_gpus(struct parser *parser, const char *value, struct error *err)
{
    return strcasecmp(value, "auto") == 0 || parser_set(parser, "gpus_per_rank", value, err);
}

bool wish_no_oversubscription(struct parser *parser, const char *value, struct error *err)
{
    parser->forbids_oversubscription = true;
    return parser_set(parser, "oversubscribe", "no", err);
}

static bool matches(const char *pattern, const char *text)
{
    return text && fnmatch(pattern, text, FNM_CASEFOLD | FNM_EXTMATCH) == 0;
}

static void replace(char **text, char *by)
{
    free(*text);
    *text = by;
}

/* Hydra's names for what has another name here. */
static void rename_object(char **text)
{
    if (matches("*[a-z]:1", *text) && !matches("*=*", *text))
        *strrchr(*text, ':') = '\0';
    if (matches("l[1-3][du]cache*", *text))
        replace(text, xasprintf("l%c%s", (*text)[1], *text + strlen("l1d")));
}

static bool translate_binding(struct wishes *wishes, struct error *err)
{
    const char *binding = wishes->bind_to;
    if (matches("user:*", binding) || matches("rr", binding))
        return error_set(err,
                         "-bind-to %s is not supported; use --rankfile, or --cpu-set LIST with "
                         "--bind-to cpu-list:ordered, which count cores in hwloc's order",
                         binding);
    if (matches("@(pci:|ib|en|eth|hfi|gpu[0-9])*", binding))
        return error_set(err, "-bind-to %s is not supported; use numa or gpu", binding);
    if (matches("@(machine|board)", binding))
        replace(&wishes->bind_to, xstrdup("none"));
    if (!matches("gpu?(:*)", wishes->bind_to))
        return true;
    const char *count = strchr(wishes->bind_to, ':');
    if (!wishes->gpus_per_rank &&
        !text_to_number(count ? count + 1 : "1", 1, JOB_MAX_RANKS, &wishes->gpus_per_rank))
        return error_set(err, "-bind-to %s does not give a number of GPUs", wishes->bind_to);
    replace(&wishes->bind_to, NULL); /* the default is the cores near them */
    return true;
}

static bool translate_mapping(struct wishes *wishes, struct error *err)
{
    const char *mapping = wishes->map_by;
    bool is_hydras = matches("+([a-z0-9]):+([0-9])", mapping) && !matches("ppr:*", mapping);
    if (matches("dist?(:*)", mapping))
        return error_set(err, "--map-by dist is not supported; use --gpus-per-rank");
    if (!is_hydras && !matches("gpu", mapping))
        return true;
    /* Hydra maps as it binds, unless it is told otherwise. */
    if (!wishes->bind_to || strcasecmp(mapping, wishes->bind_to) != 0)
        return error_set(err,
                         "-map-by %s is supported only with the same -bind-to; use "
                         "--cpus-per-rank or --gpus-per-rank",
                         mapping);
    replace(&wishes->map_by, NULL);
    return true;
}

/* A rank file and a mapping exclude each other, so the one from the weaker source gives way. */
static bool gives_way(const struct draft *draft, const char *setting)
{
    const char *rival = names_include("map_by rank_by ppn", setting) ? "rankfile"
                        : strcmp(setting, "rankfile") == 0           ? "map_by"
                                                                     : NULL;
    return rival && (env_get(&draft->wishes, rival) || param_is_weaker(setting, rival));
}

static const char *wish_text(const struct draft *draft, const char *setting)
{
    const char *own = env_get(&draft->wishes, setting);
    return own ? own : gives_way(draft, setting) ? NULL : setting_text(setting);
}

static uint32_t wish_number(const struct draft *draft, const char *setting)
{
    uint32_t number = 0;
    if (wish_text(draft, setting))
        text_to_number(wish_text(draft, setting), 1, JOB_MAX_RANKS, &number);
    return number;
}

static bool fill(const struct parser *parser, const struct draft *draft, struct wishes *wishes,
                 struct error *err)
{
    *wishes = (struct wishes){
        .map_by = xstrdup(wish_text(draft, "map_by")),
        .rank_by = xstrdup(wish_text(draft, "rank_by")),
        .bind_to = xstrdup(wish_text(draft, "bind_to")),
        .cpu_set = xstrdup(wish_text(draft, "cpu_set")),
        .cpu_kind = xstrdup(wish_text(draft, "cpu_kind")),
        .rankfile = xstrdup(wish_text(draft, "rankfile")),
        .gpu_mode = xstrdup(wish_text(draft, "gpu_mode")),
        .per_node = wish_number(draft, "ppn"),
        .cpus_per_rank = wish_number(draft, "cpus_per_rank"),
        .gpus_per_rank = wish_number(draft, "gpus_per_rank"),
        .use_hwthreads =
            env_get(&draft->wishes, "use_hwthread_cpus") || setting_flag("use_hwthread_cpus"),
        .no_local = env_get(&draft->wishes, "nolocal") || setting_flag("nolocal"),
    };
    rename_object(&wishes->map_by);
    rename_object(&wishes->bind_to);
    if (!translate_mapping(wishes, err) || !translate_binding(wishes, err))
        return false;
    if (parser->forbids_oversubscription)
        replace(&wishes->map_by,
                xasprintf("%s:NOOVERSUBSCRIBE", wishes->map_by ? wishes->map_by : ""));
    return true;
}

/* A list that only the first program has is the job's, as if there were no others. */
static void share_out_hosts(const struct parser *parser)
{
    const struct strv *common = &parser->common.hosts;
    struct strv all = {0};
    for (size_t i = 0; i < parser->draft_count; i++)
        strv_add_all(&all, &parser->drafts[i].hosts);
    bool are_own = common->count > 0 || all.count > parser->drafts[0].hosts.count;
    for (size_t i = 0; i < parser->draft_count && are_own; i++)
        if (parser->drafts[i].hosts.count)
            parser->spec->apps[i].wishes.hosts = strv_join(&parser->drafts[i].hosts, ",");
    char *list = strv_join(common->count ? common : &all, ",");
    for (size_t i = 0; i < parser->draft_count && *list && setting_text("dvm"); i++)
        if (!parser->spec->apps[i].wishes.hosts) /* a DVM has its hosts, and these are a choice */
            parser->spec->apps[i].wishes.hosts = xstrdup(list);
    if (*list)
        param_set("host", list, PARAM_COMMAND_LINE, NULL, NULL);
    free(list);
    strv_clear(&all);
}

bool wishes_finish(const struct parser *parser, struct error *err)
{
    for (size_t i = 0; i < parser->draft_count; i++)
        if (!fill(parser, &parser->drafts[i], &parser->spec->apps[i].wishes, err))
            return false;
    share_out_hosts(parser);
    return true;
}
