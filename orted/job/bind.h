/* Decides the CPUs and GPUs of the ranks on one node. The root and the node's daemon both call
 * this, and get the same answer, so bindings need not travel. */
#ifndef ORTED_JOB_BIND_H
#define ORTED_JOB_BIND_H

#include "orted/job/policy.h"

/* What the running jobs of a DVM hold on one node. */
struct holding {
    hwloc_bitmap_t cpus;
    struct strv gpus;
};

/* Accepts NULL. */
bool holding_is_empty(const struct holding *holding);

struct bind_request {
    const struct job_spec *spec;
    const struct policy *policies;
    const struct strv *cpu_lists; /* by rank, from a rank file; may be empty */
    hwloc_topology_t topology;
    const uint32_t *ranks; /* ascending */
    uint32_t count;
    bool shares_host;           /* with other nodes, so its CPUs are not its own to divide */
    const struct holding *busy; /* NULL: the node is this job's alone, and it may take all */
    uint32_t cpus_per_slot;     /* with `busy`: what a rank gets, unless it asks; 0: a core */
};

struct seat {
    hwloc_bitmap_t cpus; /* NULL: unbound */
    struct strv gpus;    /* their names */
    struct strv env;     /* variables that tell the rank of them */
};

/* One seat for each rank. */
struct seating {
    struct seat *seats;
    uint32_t count;
    bool is_crowded; /* some rank found no CPUs of its own */
};

/* How many of a node's `units`, which have its `cpus` among them, make a slot. */
uint32_t units_per_slot(uint32_t cpus_per_slot, size_t units, hwloc_const_bitmap_t cpus);

/* An error goes on from the name of the host. The result must be cleared, even after one. */
bool bind_node(const struct bind_request *request, struct seating *seating, struct error *err);
void seating_clear(struct seating *seating);

#endif
