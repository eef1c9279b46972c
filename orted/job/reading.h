/* What a daemon sees of one of its ranks, at one moment. */
#ifndef ORTED_JOB_READING_H
#define ORTED_JOB_READING_H

#include "opal/dss/dss.h"
#include "opal/dss/stats.h"

enum rank_phase { RANK_PLANNED, RANK_RUNNING, RANK_ENDED };

struct rank_reading {
    /* The name, program and pid are always there. With PROBE_USE, so are the sums over the rank
     * and its descendants, dead ones too; but it lists no threads. */
    struct dss_proc_stats total;
    char *host, *executable;
    uint8_t phase;
    uint8_t wireup;   /* an enum wireup */
    int32_t status;   /* once it has ended, as a shell gives it */
    double seconds;   /* that it has run */
    uint32_t threads; /* of all its processes */
    /* The most that any one of its processes has used. */
    double most_cpu_seconds;
    uint64_t most_rss, most_virtual_size;

    struct dss_proc_stats *processes; /* PROBE_PROCESSES: those that live, parents first */
    size_t process_count;
    bool is_in_fence; /* PROBE_FENCES */
    char *stack;      /* PROBE_STACKS: one function a line, innermost first; or why there is none */
};
extern const struct dss_record rank_reading_record;

/* For qsort: by job, and then by rank. */
int rank_reading_compare(const void *a, const void *b);

#endif
