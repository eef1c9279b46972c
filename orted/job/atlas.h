/* The bindings on every host of a placement, as the root works them out to check and show them.
 * Hosts of one kind with the same number of ranks of each program share one seating. */
#ifndef ORTED_JOB_ATLAS_H
#define ORTED_JOB_ATLAS_H

#include "orted/job/bind.h"
#include "orted/job/place.h"

struct atlas_host {
    const char *name;
    hwloc_topology_t topology;
    const uint32_t *ranks; /* ascending */
    uint32_t count;
    const struct seating *seating; /* NULL without ranks */
    char *const *cpu_texts;        /* for each seat, as in Cpus_allowed_list; NULL if unbound */
};

struct atlas {
    const struct placement *placement;
    struct atlas_host *hosts;
    size_t host_count;
    uint32_t *ranks;
    struct atlas_page *pages;
    char *warning; /* of a binding that is allowed, but will be slow */
};

/* Borrows its arguments. The atlas must be cleared, even after a failure. */
bool atlas_init(struct atlas *atlas, const struct mapping *mapping, const struct site *site,
                const struct placement *placement, bool shares_host, struct error *err);
void atlas_clear(struct atlas *atlas);

#endif
