/* The messages by which the root looks at the nodes, and tools look at the root. */
#ifndef ORTED_PROTO_INSPECT_H
#define ORTED_PROTO_INSPECT_H

#include "opal/util/strv.h"
#include "orted/event.h"
#include "orted/job/reading.h"

enum {
    PROBE_RANKS = 1, /* a reading of each rank; the next five add to it */
    PROBE_USE = 2,   /* but for PSS, which takes a walk over the page tables */
    PROBE_PSS = 4,
    PROBE_PROCESSES = 8, /* with their threads */
    PROBE_FENCES = 16,
    PROBE_STACKS = 32,
    PROBE_NODE = 64, /* the node's memory, load and counters */
    PROBE_SEGMENTS = 128,
};

struct msg_probe {
    uint32_t request;
    uint32_t job; /* 0: all */
    uint32_t wants;
    struct strv queries; /* as for `ortectl query`; a probe with some wants nothing else */
};

struct query_answer {
    char *text;
    bool is_error;
};

struct segment_listing {
    uint32_t job, users;
    char *kind, *name;
    uint64_t size;
    int32_t numa_node; /* -1: any */
    bool is_huge;
};

/* The answer to MSG_PROBE. */
struct msg_readings {
    uint32_t request;
    struct rank_reading *ranks;
    size_t rank_count;
    struct dss_node_stats node;
    struct query_answer *answers;
    size_t answer_count;
    struct segment_listing *segments;
    size_t segment_count;
};

/* While it gathers an answer, the root sends heartbeats for a tool that waits this many seconds. */
#define ASK_PATIENCE 3.0

/* To the root, from a tool or from the PMIx server of any daemon. */
struct msg_ask {
    struct msg_probe probe; /* for the daemons, if it wants anything; its job is not heeded */
    char *job_name;         /* NULL: all jobs */
    char *host;             /* NULL: all that have a daemon */
    bool clears_counters, sets_interval;
    double interval; /* between sweeps of the counters; 0: only when asked */
};

struct census_node {
    char *name;
    uint32_t slots, used;
    bool is_lost, has_answered;
    bool is_silent;                  /* it was asked in vain */
    struct orted_node_sample sample; /* with PROBE_NODE */
    struct query_answer *answers;
    size_t answer_count;
    struct segment_listing *segments;
    size_t segment_count;
};

struct census_job {
    uint32_t id, ranks;
    pid_t submitter;
    bool is_queued;
    double seconds; /* in that state */
    struct strv command;
    char *name;                    /* its PMIx namespace, once it runs */
    struct rank_reading *readings; /* ascending, but without those of silent nodes */
    size_t reading_count;
};

/* The answer to MSG_ASK. */
struct msg_census {
    uint32_t request;
    char *dvm;       /* NULL: a root with one job */
    double interval; /* as in msg_ask */
    struct census_node *nodes;
    size_t node_count;
    struct census_job *jobs;
    size_t job_count;
};

extern const struct dss_record msg_probe_record, msg_readings_record, msg_ask_record,
    msg_census_record, node_sample_record, census_node_record, census_job_record;

#endif
