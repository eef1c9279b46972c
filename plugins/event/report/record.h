/* What the events have told of a job and of those that it spawned. Times count from its start. */
#ifndef EVENT_REPORT_RECORD_H
#define EVENT_REPORT_RECORD_H

#include <uthash.h>

#include "orted/event.h"
#include "plugins/event/report/series.h"

struct rank_record {
    const struct job_record *job;
    uint32_t number;
    char *host, *cpus, *cause;
    double start;                /* NAN if it never started */
    double end;                  /* NAN if its exit was never told */
    struct orted_rank_exit exit; /* until then, that of a lost rank */
    struct series series;
};

struct job_record {
    uint32_t id, parent;
    struct strv command;
    double start;             /* NAN if it was refused */
    struct orted_job_end end; /* its status is -1 until it ends */
    char *cause;
    struct orted_limit_exceeded limit; /* its resource is NULL unless one was passed */
    struct rank_record *ranks;
    uint32_t size;
    UT_hash_handle hh;
};

/* All zero is the empty one. */
struct record {
    struct job_record *jobs; /* in order of arrival, so the submitted one is first */
    double epoch;            /* its start, since 1970 */
    struct strv hosts, lost_hosts;
    size_t rank_count;
    size_t series_limit; /* the points that each rank may keep */
    uint64_t dropped_events;
};

// NOLINTBEGIN(bugprone-macro-parentheses): an argument names the variable
#define FOREACH_JOB(record, job) \
    for (struct job_record *job = (record)->jobs; (job); (job) = (job)->hh.next)
#define FOREACH_RANK(job, rank)                                                                  \
    for (struct rank_record *rank = (job)->ranks; (rank) && (rank) < (job)->ranks + (job)->size; \
         (rank)++)
// NOLINTEND(bugprone-macro-parentheses)

void record_add(struct record *record, const struct orted_event *event);
void record_clear(struct record *record);

/* Did it run, and is its use known? */
static inline bool rank_is_measured(const struct rank_record *rank)
{
    return rank->exit.pid != 0 && rank->exit.status >= 0;
}

/* A rank that the runtime ended is "stopped", and has not failed. */
enum outcome { RANK_OK, RANK_FAILED, RANK_STOPPED, RANK_LOST, RANK_NOT_STARTED, OUTCOMES };
enum outcome rank_outcome(const struct rank_record *rank);

#endif
