/* Writes one ovni trace of all the jobs that it hears of. Its times are the root's, so the nodes'
 * clocks need no offsets. */
#include <utlist.h>

#include "plugins/event/ovni_folder.h"
#include "plugins/event/ovni_rank.h"

struct job {
    struct ovni_job facts;
    struct ovni_rank **ranks; /* NULL where one does not run */
    struct job *next;
};

struct trace {
    struct ovni_writer writer;
    int folder_fd;
    struct ovni_loom *looms;
    struct job *jobs;
    uint32_t app_count;
};

static void *create(const struct event_host *host, struct error *err)
{
    const char *folder = host->setting(host, "trace");
    if (!folder) {
        error_set(err, "it needs --trace DIR");
        return NULL;
    }
    struct trace trace = {.writer.folder = folder, .folder_fd = ovni_folder_claim(folder, err)};
    return trace.folder_fd < 0 ? NULL : xmemdup(&trace, sizeof trace);
}

static void begin_job(struct trace *trace, uint32_t id, const struct orted_job_start *start)
{
    struct job *job = xcalloc(1, sizeof *job);
    job->facts = (struct ovni_job){id, start->size, ++trace->app_count};
    job->ranks = xcalloc(start->size, sizeof *job->ranks);
    for (size_t i = 0; i < start->command.count; i++)
        trace->app_count += strcmp(start->command.items[i], ":") == 0;
    LL_PREPEND(trace->jobs, job);
}

static void end_job(struct trace *trace, struct job *job)
{
    for (uint32_t i = 0; i < job->facts.size; i++)
        if (job->ranks[i])
            ovni_rank_end(job->ranks[i], NULL);
    LL_DELETE(trace->jobs, job);
    free(job->ranks);
    free(job);
}

static struct ovni_rank *rank_of(const struct job *job, uint32_t rank)
{
    return rank < job->facts.size ? job->ranks[rank] : NULL;
}

static void begin_rank(struct trace *trace, struct job *job, const char *host,
                       const struct orted_rank_start *start)
{
    if (start->rank < job->facts.size && !job->ranks[start->rank])
        job->ranks[start->rank] =
            ovni_rank_begin(&trace->writer, ovni_loom_of(&trace->looms, host), &job->facts, start);
}

/* A rank that never started is there too, for an instant. */
static void end_rank(struct trace *trace, struct job *job, const char *host,
                     const struct orted_rank_exit *exit)
{
    struct orted_rank_start start = {
        .rank = exit->rank, .program = exit->program, .pid = exit->pid};
    begin_rank(trace, job, host, &start);
    if (rank_of(job, exit->rank)) {
        ovni_rank_end(job->ranks[exit->rank], exit);
        job->ranks[exit->rank] = NULL;
    }
}

static void apply(struct trace *trace, const struct orted_event *event)
{
    struct job *job;
    LL_SEARCH_SCALAR(trace->jobs, job, facts.id, event->job);
    if (event->type == ORTED_JOB_START)
        begin_job(trace, event->job, &event->job_start);
    else if (!job)
        return;
    else if (event->type == ORTED_RANK_START)
        begin_rank(trace, job, event->host, &event->rank_start);
    else if (event->type == ORTED_SAMPLE && rank_of(job, event->sample.total.name.rank))
        ovni_rank_sample(job->ranks[event->sample.total.name.rank], &event->sample);
    else if (event->type == ORTED_RANK_EXIT)
        end_rank(trace, job, event->host, &event->rank_exit);
    else if (event->type == ORTED_JOB_END)
        end_job(trace, job);
}

static bool check_writer(const struct trace *trace, struct error *err)
{
    return !trace->writer.has_failed || error_set(err, "%s", trace->writer.failure.text);
}

static bool report(void *sink, const struct orted_event *event, bool is_last, struct error *err)
{
    (void)is_last;
    struct trace *trace = sink;
    ovni_writer_advance(&trace->writer, event->time);
    apply(trace, event);
    return check_writer(trace, err);
}

static bool destroy(void *sink, struct error *err)
{
    struct trace *trace = sink;
    while (trace->jobs)
        end_job(trace, trace->jobs);
    bool ok = check_writer(trace, err);
    ovni_looms_destroy(trace->looms);
    ovni_folder_release(trace->folder_fd);
    free(trace);
    return ok;
}

const struct event_component event_ovni_component = {
    .base = {.name = "ovni", .interface_version = EVENT_INTERFACE_VERSION},
    .wants = EVENT_WANTS_SAMPLES | EVENT_WANTS_PROCESSES,
    .create = create,
    .report = report,
    .destroy = destroy,
};
