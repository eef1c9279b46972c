/* Limits on what a job uses, with PBS's names, sizes and times. */
#ifndef ORTED_JOB_LIMITS_H
#define ORTED_JOB_LIMITS_H

#include "opal/dss/dss.h"

enum resource {
    RESOURCE_CPUT,
    RESOURCE_PCPUT,
    RESOURCE_MEM,
    RESOURCE_PMEM,
    RESOURCE_VMEM,
    RESOURCE_PVMEM,
    RESOURCE_FILE,
    RESOURCE_WALLTIME,
    RESOURCES
};

/* All zero is none. */
struct limits {
    uint8_t given;        /* a bit for each resource */
    double of[RESOURCES]; /* seconds or bytes */
};
extern const struct dss_record limits_record;

static inline bool limits_have(const struct limits *limits, enum resource resource)
{
    return limits->given >> resource & 1;
}

/* Whether there are any but walltime. */
static inline bool limits_need_samples(const struct limits *limits)
{
    return limits->given & ~(1 << RESOURCE_WALLTIME);
}

/* Reads "NAME=VALUE,...". A later value replaces an earlier one. */
bool limits_parse(struct limits *limits, const char *text, struct error *err);

const char *resource_name(enum resource resource);
bool resource_is_time(enum resource resource);

/* The factor by which a host's CPU time or wall time counts. `list` is the setting `cputmult` or
 * `wallmult`, and may be NULL. `host` is NULL to check the list alone. */
bool limits_find_factor(const char *list, const char *host, double *factor);

#endif
