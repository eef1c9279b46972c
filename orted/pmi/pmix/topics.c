/* What PMIx queries can ask, and the form of each answer. */
#include <stdlib.h>
#include <string.h>

#include "orted/pmi/pmix/library.h"

static void add_sets(void *arg, const struct services *services)
{
    const struct job_spec *spec = &services->job->plan.spec;
    for (size_t i = 0; i < spec->app_count; i++)
        if (spec->apps[i].pset && !strv_contains(arg, spec->apps[i].pset))
            strv_add(arg, spec->apps[i].pset);
}

/* Clears the list. */
static pmix_value_t value_of_list(struct strv *list)
{
    pmix_value_t value = {PMIX_STRING, {.string = strv_join(list, ",")}};
    strv_clear(list);
    return value;
}

/* The library frees all that a value holds. */
static void *make_array(pmix_value_t *value, pmix_data_type_t type, size_t count, size_t size)
{
    pmix_data_array_t array = {type, count, xcalloc(count, size)};
    *value = (pmix_value_t){PMIX_DATA_ARRAY, {.darray = xmemdup(&array, sizeof array)}};
    return array.array;
}

static void count_sets(const struct msg_census *census, pmix_value_t *value)
{
    struct strv sets = {0};
    host_each_job(add_sets, &sets);
    *value = (pmix_value_t){PMIX_SIZE, {.size = sets.count}};
    strv_clear(&sets);
}

static void name_sets(const struct msg_census *census, pmix_value_t *value)
{
    struct strv sets = {0};
    host_each_job(add_sets, &sets);
    *value = value_of_list(&sets);
}

static void name_jobs(const struct msg_census *census, pmix_value_t *value)
{
    struct strv names = {0};
    for (size_t i = 0; i < census->job_count; i++)
        if (census->jobs[i].name)
            strv_add(&names, census->jobs[i].name);
    *value = value_of_list(&names);
}

static void describe_jobs(const struct msg_census *census, pmix_value_t *value)
{
    pmix_info_t *jobs = make_array(value, PMIX_INFO, census->job_count, sizeof *jobs);
    size_t count = 0;
    for (const struct census_job *job = census->jobs; job < census->jobs + census->job_count;
         job++) {
        if (!job->name)
            continue;
        char *command = strv_join(&job->command, " ");
        PMIX_LOAD_KEY(jobs[count].key, PMIX_JOB_INFO_ARRAY);
        pmix_info_t *facts = make_array(&jobs[count++].value, PMIX_INFO, 3, sizeof *facts);
        PMIx_Info_load(&facts[0], PMIX_NSPACE, job->name, PMIX_STRING);
        PMIx_Info_load(&facts[1], PMIX_CMD_LINE, command, PMIX_STRING);
        PMIx_Info_load(&facts[2], PMIX_JOB_SIZE, &job->ranks, PMIX_UINT32);
        free(command);
    }
    value->data.darray->size = count;
}

static pmix_proc_state_t state_of(const struct rank_reading *rank)
{
    if (rank->phase == RANK_PLANNED)
        return PMIX_PROC_STATE_PREPPED;
    if (rank->phase == RANK_ENDED)
        return rank->status ? PMIX_PROC_STATE_TERM_NON_ZERO : PMIX_PROC_STATE_TERMINATED;
    return rank->wireup == WIREUP_JOINED ? PMIX_PROC_STATE_CONNECTED : PMIX_PROC_STATE_RUNNING;
}

/* `host` is NULL for all. */
static void fill_table(const struct census_job *job, const char *host, pmix_value_t *value)
{
    pmix_proc_info_t *rows = make_array(value, PMIX_PROC_INFO, job->reading_count, sizeof *rows);
    size_t count = 0;
    for (size_t i = 0; i < job->reading_count; i++) {
        const struct rank_reading *rank = &job->readings[i];
        if (host && strcmp(host, rank->host) != 0)
            continue;
        rows[count] = (pmix_proc_info_t){.hostname = xstrdup(rank->host),
                                         .executable_name = xstrdup(rank->executable),
                                         .pid = rank->total.pid,
                                         .exit_code = rank->status,
                                         .state = state_of(rank)};
        PMIX_LOAD_PROCID(&rows[count].proc, job->name, rank->total.name.rank);
        count++;
    }
    value->data.darray->size = count;
}

static void list_ranks(const struct msg_census *census, pmix_value_t *value)
{
    fill_table(census->jobs, NULL, value);
}

static void list_local_ranks(const struct msg_census *census, pmix_value_t *value)
{
    fill_table(census->jobs, host_node_name(), value);
}

static void describe_use(const struct msg_census *census, pmix_value_t *value)
{
    const struct census_job *job = census->jobs;
    pmix_info_t *ranks = make_array(value, PMIX_INFO, job->reading_count, sizeof *ranks);
    for (size_t i = 0; i < job->reading_count; i++) {
        const struct dss_proc_stats *use = &job->readings[i].total;
        const struct {
            const char *key;
            const void *value;
            pmix_data_type_t type;
        } facts[] = {{PMIX_RANK, &use->name.rank, PMIX_PROC_RANK},
                     {PMIX_HOSTNAME, job->readings[i].host, PMIX_STRING},
                     {PMIX_PROC_PID, &use->pid, PMIX_PID},
                     {"orted.cput", &use->cpu_seconds, PMIX_DOUBLE},
                     {"orted.rss", &use->rss, PMIX_UINT64},
                     {"orted.max_rss", &use->peak_rss, PMIX_UINT64},
                     {"orted.pss", &use->pss, PMIX_UINT64},
                     {"orted.vsize", &use->virtual_size, PMIX_UINT64},
                     {"orted.read_bytes", &use->read_bytes, PMIX_UINT64},
                     {"orted.written_bytes", &use->written_bytes, PMIX_UINT64}};
        PMIX_LOAD_KEY(ranks[i].key, PMIX_PROC_DATA);
        pmix_info_t *info = make_array(&ranks[i].value, PMIX_INFO, ARRAY_LEN(facts), sizeof *info);
        for (size_t at = 0; at < ARRAY_LEN(facts); at++)
            PMIx_Info_load(&info[at], facts[at].key, facts[at].value, facts[at].type);
    }
}

static const struct topic topics[] = {
    {PMIX_QUERY_NUM_PSETS, true, 0, count_sets},
    {PMIX_QUERY_PSET_NAMES, true, 0, name_sets},
    {PMIX_QUERY_NAMESPACES, false, 0, name_jobs},
    {PMIX_QUERY_NAMESPACE_INFO, false, 0, describe_jobs},
    {PMIX_QUERY_PROC_TABLE, false, PROBE_RANKS, list_ranks},
    {PMIX_QUERY_LOCAL_PROC_TABLE, false, PROBE_RANKS, list_local_ranks},
    {"orted.qry.usage", false, PROBE_RANKS | PROBE_USE | PROBE_PSS, describe_use},
};

const struct topic *topic_find(const char *key)
{
    for (size_t i = 0; i < ARRAY_LEN(topics); i++)
        if (strcmp(topics[i].key, key) == 0)
            return &topics[i];
    return NULL;
}
