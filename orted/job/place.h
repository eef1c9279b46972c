/* Decides which host each rank runs on. */
#ifndef ORTED_JOB_PLACE_H
#define ORTED_JOB_PLACE_H

#include <hwloc.h>

#include "opal/util/hostlist.h"
#include "orted/job/spec.h"

struct placement {
    uint32_t size;
    uint32_t *host_of; /* by rank: an index into the hosts. The caller frees it. */
    uint32_t slots;    /* on all hosts together */
};

/* Whether placing must wait until the daemons have described their nodes. */
bool place_needs_topologies(const struct job_spec *spec, const struct hostlist *hosts);

/* `topologies` has one for each host, or is NULL if they are not needed.
 * Fills in the count of each program that has none. */
bool place_job(struct job_spec *spec, const struct hostlist *hosts,
               const hwloc_topology_t *topologies, struct placement *placement, struct error *err);

#endif
