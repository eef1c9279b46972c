#include "orted/job/job.h"

#include <stdlib.h>

/* clang-format off */
const struct dss_record job_plan_record = DSS_RECORD(struct job_plan,
    DSS_FIELD(struct job_plan, id, DSS_JOB_ID),
    DSS_TEXT(struct job_plan, name),
    DSS_NESTED(struct job_plan, spec, job_spec_record),
    DSS_NESTED(struct job_plan, map, map_record),
    DSS_STRV(struct job_plan, cpu_lists),
    DSS_STRV(struct job_plan, busy_cpus),
    DSS_STRV(struct job_plan, busy_gpus),
    DSS_FIELD(struct job_plan, topology, DSS_STRING),
    DSS_FIELD(struct job_plan, universe_size, DSS_UINT32),
    DSS_FIELD(struct job_plan, stdio.is_terminal, DSS_BOOL),
    DSS_FIELD(struct job_plan, stdio.is_one_file, DSS_BOOL),
    DSS_FIELD(struct job_plan, stdio.can_answer, DSS_BOOL),
    DSS_FIELD(struct job_plan, stdio.is_copied, DSS_BOOL),
    DSS_FIELD(struct job_plan, nodes_share_host, DSS_BOOL),
    DSS_FIELD(struct job_plan, has_fabric, DSS_BOOL),
    DSS_FIELD(struct job_plan, shares_topology, DSS_BOOL),
    DSS_FIELD(struct job_plan, yield_is_chosen, DSS_BOOL),
    DSS_STRV(struct job_plan, hints),
    DSS_STRV(struct job_plan, folder_variables));
/* clang-format on */

static bool expand(struct job *job, size_t host_count, uint32_t self)
{
    const struct job_plan *plan = &job->plan;
    uint64_t size = job_spec_size(&plan->spec);
    if (!job_spec_is_whole(&plan->spec) || size > JOB_MAX_RANKS ||
        plan->busy_cpus.count != plan->busy_gpus.count ||
        (plan->busy_cpus.count && plan->busy_cpus.count != plan->map.node_count))
        return false;
    for (uint32_t node = 0; node < plan->map.node_count; node++) {
        if (plan->map.daemons[node] >= host_count)
            return false;
        if (plan->map.daemons[node] == self)
            job->node = node;
    }
    job->size = (uint32_t)size;
    job->node_of = map_expand(&plan->map, job->size);
    return job->node_of != NULL;
}

static void list_local_ranks(struct job *job)
{
    size_t count = 0;
    for (uint32_t rank = 0; rank < job->size; rank++)
        count += job->node_of[rank] == job->node;
    job->local = xcalloc(count, sizeof *job->local);
    for (uint32_t rank = 0; rank < job->size; rank++)
        if (job->node_of[rank] == job->node)
            job->local[job->local_count++] = rank;
}

struct job *job_create(struct job_plan *plan, const struct host *hosts, size_t host_count,
                       uint32_t self, struct error *err)
{
    struct job *job = xmalloc(sizeof *job);
    *job = (struct job){.plan = *plan, .hosts = hosts, .node = NO_NODE};
    *plan = (struct job_plan){0};
    if (!expand(job, host_count, self)) {
        error_set(err, "the job's map does not fit its ranks and hosts");
        job_destroy(job);
        return NULL;
    }
    list_local_ranks(job);
    return job;
}

void job_destroy(struct job *job)
{
    if (!job)
        return;
    dss_free_record(&job_plan_record, &job->plan);
    free(job->node_of);
    free(job->local);
    free(job);
}

uint32_t job_app_of(const struct job *job, uint32_t rank)
{
    uint32_t app = 0;
    for (; rank >= job->plan.spec.apps[app].count; app++)
        rank -= job->plan.spec.apps[app].count;
    return app;
}

uint32_t job_daemon_of(const struct job *job, uint32_t rank)
{
    return job->plan.map.daemons[job->node_of[rank]];
}

const char *job_node_name(const struct job *job, uint32_t node)
{
    return job->hosts[job->plan.map.daemons[node]].name;
}

static int compare_ranks(const void *a, const void *b)
{
    uint32_t left = *(const uint32_t *)a;
    uint32_t right = *(const uint32_t *)b;
    return (left > right) - (left < right);
}

bool job_find_local(const struct job *job, uint32_t rank, uint32_t *index)
{
    const uint32_t *found =
        bsearch(&rank, job->local, job->local_count, sizeof rank, compare_ranks);
    if (found)
        *index = (uint32_t)(found - job->local);
    return found != NULL;
}
