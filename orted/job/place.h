/* Decides which host each rank runs on. */
#ifndef ORTED_JOB_PLACE_H
#define ORTED_JOB_PLACE_H

#include "opal/util/hostlist.h"
#include "orted/job/policy.h"
#include "orted/rmaps.h"

#define NO_HOST UINT32_MAX

/* A job's policies, each with its component, and with its list if the component makes one. */
struct mapping {
    struct job_spec *spec;
    size_t count;
    struct policy *policies;
    const struct rmaps_component **mappers;
    struct rmaps_list *lists;
};

typedef const struct rmaps_component *mapper_finder_fn(const char *name, struct error *err);

/* Borrows the spec. The mapping must be cleared, even after a failure. */
bool mapping_init(struct mapping *mapping, struct job_spec *spec, mapper_finder_fn *find,
                  struct error *err);
void mapping_clear(struct mapping *mapping);

/* Whether any node might be unable to bind the ranks as asked. */
bool mapping_is_demanding(const struct mapping *mapping);

/* What earlier programs have taken of a host. The slots of other jobs count among `ranks`. */
struct load {
    uint32_t ranks, units, gpus;
    bool is_lost;
};

/* The hosts that a job may use. */
struct site {
    const struct hostlist *hosts;
    uint32_t own;                       /* which of them the job was started on, or NO_HOST */
    const hwloc_topology_t *topologies; /* by host; NULL if they are not needed */
    uint32_t (*find_host)(void *arg, const char *name);
    void *arg;
    /* By host, in a DVM; else NULL. */
    const struct load *loads;
    const struct holding *busy;
};

/* Whether placing must wait until the daemons have described their nodes. */
bool place_needs_topologies(const struct mapping *mapping, const struct hostlist *hosts);

struct placement {
    uint32_t size;
    uint32_t *host_of;     /* by rank: an index into the hosts */
    struct strv cpu_lists; /* by rank, as far as files gave any */
    uint32_t slots;        /* on all hosts together */
};

/* Fills in the count of each program that has none. The placement must be cleared, even after a
 * failure. */
bool place_job(const struct mapping *mapping, const struct site *site, struct placement *placement,
               struct error *err);
void placement_clear(struct placement *placement);

#endif
