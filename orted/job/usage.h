/* What the ranks of a job were last seen to use, and whether that passes one of its limits. */
#ifndef ORTED_JOB_USAGE_H
#define ORTED_JOB_USAGE_H

#include "orted/job/reading.h"
#include "orted/job/report.h"

struct usage {
    const struct job *job;
    double *cpu_factors;      /* by node */
    struct rank_usage *ranks; /* NULL if the job has no limit that needs them */
    double cpu_seconds;       /* their sum, weighed */
};

struct excess {
    enum resource resource;
    double use;
    uint32_t rank; /* the one that uses most */
    double rank_use;
};

/* Borrows the job. */
void usage_init(struct usage *usage, const struct job *job);
void usage_clear(struct usage *usage);

void usage_note_reading(struct usage *usage, const struct rank_reading *reading);
/* Returns whether the rank's end shows that a limit was passed. */
bool usage_note_exit(struct usage *usage, const struct rank_report *report, struct excess *excess);

/* The largest use, as a share of its limit. Above 1 the limit is passed. */
double usage_pressure(const struct usage *usage, struct excess *excess);
/* Whether memory is over its limit unless the ranks share pages, which only their PSS can tell. */
bool usage_needs_pss(const struct usage *usage);

void excess_describe(const struct job *job, const struct excess *excess, struct error *words);

#endif
