#include "plugins/event/report/record.h"

#include <math.h>
#include <stdlib.h>

/* The ranks share a budget of points, which bounds the memory and the size of the page. */
enum { POINT_BUDGET = 256 * 1024, MOST_POINTS = 256, FEWEST_POINTS = 8 };

static void replace_text(char **text, const char *news)
{
    if (!news)
        return;
    free(*text);
    *text = xstrdup(news);
}

static struct job_record *find_job(const struct record *record, uint32_t id)
{
    struct job_record *job;
    HASH_FIND(hh, record->jobs, &id, sizeof id, job);
    return job;
}

static struct job_record *find_or_add_job(struct record *record, const struct orted_event *event)
{
    struct job_record *job = find_job(record, event->job);
    if (job)
        return job;
    if (!record->jobs)
        record->epoch = event->time;
    job = xmalloc(sizeof *job);
    *job = (struct job_record){.id = event->job, .start = NAN, .end.status = -1};
    HASH_ADD(hh, record->jobs, id, sizeof job->id, job);
    return job;
}

static struct rank_record *find_rank(const struct record *record, uint32_t id, uint32_t number)
{
    struct job_record *job = find_job(record, id);
    return job && number < job->size ? &job->ranks[number] : NULL;
}

static void share_points(struct record *record)
{
    size_t limit = MOST_POINTS;
    while (limit > FEWEST_POINTS && limit * record->rank_count > POINT_BUDGET)
        limit /= 2;
    if (limit == record->series_limit)
        return;
    record->series_limit = limit;
    FOREACH_JOB (record, job)
        FOREACH_RANK (job, rank)
            series_thin(&rank->series, limit);
}

static void start_job(struct record *record, const struct orted_event *event)
{
    const struct orted_job_start *start = &event->job_start;
    struct job_record *job = find_or_add_job(record, event);
    job->parent = start->parent;
    job->start = event->time - record->epoch;
    strv_add_all(&job->command, &start->command);
    job->size = start->size;
    job->ranks = xcalloc(job->size, sizeof *job->ranks);
    for (uint32_t i = 0; i < job->size; i++)
        job->ranks[i] = (struct rank_record){
            .job = job, .number = i, .start = NAN, .end = NAN, .exit.status = -1};
    for (size_t i = 0; i < start->hosts.count; i++)
        if (job == record->jobs || !strv_contains(&record->hosts, start->hosts.items[i]))
            strv_add(&record->hosts, start->hosts.items[i]);
    record->rank_count += job->size;
    share_points(record);
}

static void start_rank(struct record *record, const struct orted_event *event)
{
    struct rank_record *rank = find_rank(record, event->job, event->rank_start.rank);
    if (!rank)
        return;
    rank->start = event->time - record->epoch;
    rank->exit.pid = event->rank_start.pid;
    rank->exit.program = event->rank_start.program;
    replace_text(&rank->host, event->host);
    replace_text(&rank->cpus, event->rank_start.cpus);
}

static void end_rank(struct record *record, const struct orted_event *event)
{
    struct rank_record *rank = find_rank(record, event->job, event->rank_exit.rank);
    if (!rank)
        return;
    pid_t pid = rank->exit.pid;
    rank->exit = event->rank_exit;
    if (pid)
        rank->exit.pid = pid;
    rank->end = event->time - record->epoch;
    /* Events travel in batches, so the rank's own clock is the better one. */
    if (rank_is_measured(rank)) {
        rank->start = fmax(fmin(rank->start, rank->end - rank->exit.walltime), 0);
        rank->end = rank->start + rank->exit.walltime;
    }
    replace_text(&rank->host, event->host);
    replace_text(&rank->cause, event->text);
}

static void add_sample(struct record *record, const struct orted_event *event)
{
    const struct dss_proc_stats *total = &event->sample.total;
    struct rank_record *rank = find_rank(record, event->job, total->name.rank);
    /* A rank that is exiting has no memory left, which would plot as a dip. */
    if (!rank || !isnan(rank->end) || total->rss == 0)
        return;
    struct point point = {event->time - record->epoch, total->cpu_seconds, total->rss};
    series_add(&rank->series, point, record->series_limit);
}

static void pass_limit(struct record *record, const struct orted_event *event)
{
    struct job_record *job = find_job(record, event->job);
    if (!job || job->limit.resource)
        return;
    job->limit = event->limit_exceeded;
    job->limit.resource = xstrdup(job->limit.resource);
}

static void lose_node(struct record *record, const struct orted_event *event)
{
    if (event->host && strv_contains(&record->hosts, event->host))
        strv_add(&record->lost_hosts, event->host);
}

static void end_job(struct record *record, const struct orted_event *event)
{
    struct job_record *job = find_or_add_job(record, event);
    job->end = event->job_end;
    replace_text(&job->cause, event->text);
}

static void count_dropped(struct record *record, const struct orted_event *event)
{
    record->dropped_events += event->dropped;
}

void record_add(struct record *record, const struct orted_event *event)
{
    static void (*const handlers[])(struct record *, const struct orted_event *) = {
        [ORTED_JOB_START] = start_job,       [ORTED_RANK_START] = start_rank,
        [ORTED_RANK_EXIT] = end_rank,        [ORTED_SAMPLE] = add_sample,
        [ORTED_LIMIT_EXCEEDED] = pass_limit, [ORTED_NODE_LOST] = lose_node,
        [ORTED_JOB_END] = end_job,           [ORTED_EVENTS_DROPPED] = count_dropped,
    };
    if (event->type < ARRAY_LEN(handlers) && handlers[event->type])
        handlers[event->type](record, event);
}

static void destroy_job(struct job_record *job)
{
    FOREACH_RANK (job, rank) {
        free(rank->host);
        free(rank->cpus);
        free(rank->cause);
        free(rank->series.points);
    }
    free(job->ranks);
    free(job->cause);
    free(job->limit.resource);
    strv_clear(&job->command);
    free(job);
}

void record_clear(struct record *record)
{
    struct job_record *job = record->jobs;
    HASH_CLEAR(hh, record->jobs);
    while (job) {
        struct job_record *next = job->hh.next;
        destroy_job(job);
        job = next;
    }
    strv_clear(&record->hosts);
    strv_clear(&record->lost_hosts);
}

enum outcome rank_outcome(const struct rank_record *rank)
{
    if (rank->exit.status < 0)
        return rank->exit.pid ? RANK_LOST : RANK_NOT_STARTED;
    if (rank->cause || rank->exit.is_out_of_memory)
        return RANK_FAILED;
    return rank->exit.status == 0 ? RANK_OK : RANK_STOPPED;
}
