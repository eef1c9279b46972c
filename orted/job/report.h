/* What happened to a rank, as its daemon tells the root, and what that means for the job. */
#ifndef ORTED_JOB_REPORT_H
#define ORTED_JOB_REPORT_H

#include "orted/job/job.h"

enum rank_event {
    RANK_FIRST_JOINED, /* its node now has a rank in PMIx or PMI-1, or one that joined more often */
    RANK_LAST_LEFT,    /* and now it has none */
    RANK_STARTED,      /* only in a job that is accounted; `text` is its CPUs, if it is bound */
    RANK_ABORTED,      /* `code` is what it gave */
    /* A rank ends with exactly one of the rest. */
    RANK_EXITED,      /* `code` is the status from waitpid */
    RANK_NOT_STARTED, /* `code` is the job's exit status, and `text` the cause */
    RANK_UNKILLABLE,  /* it outlived SIGKILL, and is no longer waited for */
    RANK_DROPPED,     /* not started, or lost with its node, for a cause that was reported */
};

/* How far a rank went with PMIx or PMI-1. */
enum wireup { WIREUP_NONE, WIREUP_JOINED, WIREUP_FINALIZED };

/* What a rank and its descendants have used in all. */
struct rank_use {
    double cpu_seconds;
    uint64_t peak_rss, read_bytes, written_bytes;
    /* The most that any one of its processes has used. */
    double most_cpu_seconds;
    uint64_t most_rss, most_virtual_size;
};

struct rank_report {
    uint32_t rank;
    pid_t pid;
    uint8_t event;
    uint8_t wireup;
    uint32_t joins; /* how often it began to, since a script may run several programs */
    int32_t code;
    double seconds; /* since it started */
    char *text;
    char *node_cpus;       /* with RANK_STARTED: all that the daemon may use */
    struct rank_use use;   /* with RANK_EXITED */
    bool is_out_of_memory; /* the kernel killed it for that; or its child, and it exited with 137 */
    uint64_t memory_limit; /* with that: what its daemon and all its ranks could have */
};

extern const struct dss_record rank_report_record;

bool report_ends_rank(const struct rank_report *report);

/* The exit rule: the status that this report would give the job, with the words for it;
 * or 0 if it is no failure. */
int report_judge(const struct job *job, const struct rank_report *report, struct error *words);

/* The call of MPI that the rank has yet to make. */
const char *report_missed_call(const struct rank_report *report);

/* The words for a rank that exited, and left the others of an MPI job waiting for it. */
void report_describe_desertion(const struct job *job, const struct rank_report *report,
                               struct error *words);

#endif
