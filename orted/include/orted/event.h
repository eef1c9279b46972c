/* The `event` framework: who hears of what happens?
 *
 * The root daemon runs each sink on a thread of its own, so a sink may block. Its functions are
 * called on that thread alone, in the order of the events; but one component may have several sinks
 * at a time. Of the daemon's functions it may call those of opal/util, and no others.
 *
 * Sizes are bytes and durations are seconds. A rank's figures include its descendants. */
#ifndef ORTED_EVENT_H
#define ORTED_EVENT_H

#include "opal/dss/stats.h"
#include "opal/mca/component.h"
#include "opal/util/strv.h"

#define EVENT_INTERFACE_VERSION 1

/* A sink must pass over types that it does not know. */
enum orted_event_type {
    ORTED_JOB_START, /* its ranks are about to start; a job that is refused has only an end */
    ORTED_RANK_START,
    ORTED_RANK_EXIT, /* exactly one for each rank of a job that started, even without a start */
    ORTED_SAMPLE,
    ORTED_NODE_SAMPLE,
    ORTED_LIMIT_EXCEEDED,
    ORTED_NODE_LOST,
    ORTED_JOB_END,
    ORTED_EVENTS_DROPPED, /* the sink was too slow; samples go first */
};

struct orted_job_start {
    uint32_t size;
    uint32_t parent; /* the job that spawned it, or 0 */
    pid_t submitter;
    struct strv command; /* with ":" between programs */
    struct strv hosts;
};

struct orted_rank_start {
    uint32_t rank, program; /* both count from 0 */
    pid_t pid;
    char *cpus;      /* as in Cpus_allowed_list; NULL if it is unbound */
    char *node_cpus; /* all that its daemon may use */
};

struct orted_rank_exit {
    uint32_t rank, program;
    pid_t pid;      /* 0 if it never started */
    int32_t status; /* as a shell gives it; -1 if it was lost with its node, or never tried */
    int32_t signal; /* that killed it, or 0 */
    bool is_out_of_memory;
    double walltime, cput;
    uint64_t max_rss, read_bytes, written_bytes;
};

struct orted_sample {
    struct dss_proc_stats total; /* without PSS, unless a limit needed it, and without threads */
    uint32_t thread_count;
    struct dss_proc_stats *processes; /* with their threads, if some sink wants them */
    size_t process_count;
};

/* One counter of a disk, a network interface or an InfiniBand port. */
struct orted_counter {
    char *kind;          /* "disk", "interface" or "port" */
    char *device, *name; /* such as "sda" and "sectors_read" */
    uint64_t total;      /* since the first reading, or since it was cleared */
    uint64_t difference; /* between the last two readings */
    bool is_gauge;       /* then both are its last value */
};

struct orted_node_sample {
    struct dss_node_stats stats; /* the raw reading */
    struct orted_counter *counters;
    size_t counter_count;
    double interval, total_interval; /* that the differences and the totals span; 0 at first */
};

struct orted_limit_exceeded {
    char *resource; /* as for --limit */
    double use, limit;
    uint32_t rank; /* the one that used most */
};

struct orted_job_end {
    int32_t status;
    double walltime;
};

struct orted_event {
    uint8_t type;
    double time;  /* since 1970, on the root's host; it never goes back */
    uint32_t job; /* 0 for an event of a node */
    char *host;   /* of the rank or node; else NULL */
    char *text;   /* why a job or a rank failed, a limit was passed or a node lost; else NULL */
    union {
        struct orted_job_start job_start;
        struct orted_rank_start rank_start;
        struct orted_rank_exit rank_exit;
        struct orted_sample sample;
        struct orted_node_sample node_sample;
        struct orted_limit_exceeded limit_exceeded;
        struct orted_job_end job_end;
        uint64_t dropped;
    };
};

/* What a sink may use. It lasts until `destroy` returns. */
struct event_host {
    /* A setting, or NULL. A plugin's own have names that start with "event_" and its name. The
     * paths in the runtime's settings are absolute. */
    const char *(*setting)(const struct event_host *host, const char *name);
    int out_fd; /* the stdout of `ortectl events`, or else -1 */
    int err_fd; /* the submitter's stderr, which has had all of the job by the time of `destroy` */
    /* Else it hears of one job and those that it spawns, and is destroyed when all have ended. */
    bool serves_all_jobs;
};

/* Nothing is sampled unless it is wanted. A sink may get more than it wants. */
enum { EVENT_WANTS_SAMPLES = 1, EVENT_WANTS_PROCESSES = 2, EVENT_WANTS_NODES = 4 };

/* The user is told of a failure, with the text of `err`. Only `destroy` is called after one. */
struct event_component {
    struct component base;
    unsigned wants;
    /* Returns the sink's state; or NULL, and then nothing more is called. */
    void *(*create)(const struct event_host *host, struct error *err);
    /* The event lasts for the call. `is_last` says that no other waits, so it is time to flush. */
    bool (*report)(void *sink, const struct orted_event *event, bool is_last, struct error *err);
    bool (*destroy)(void *sink, struct error *err);
};

#endif
