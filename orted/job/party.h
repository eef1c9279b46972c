/* The ranks of one program on one node, while bind.c and its helpers seat them. */
#ifndef ORTED_JOB_PARTY_H
#define ORTED_JOB_PARTY_H

#include "opal/topo/gpus.h"
#include "orted/job/bind.h"
#include "orted/job/pool.h"

struct guest_rank {
    struct seat *seat;
    const char *cpu_list; /* NULL unless a file gave its CPUs */
    hwloc_obj_t object;   /* that it was mapped to */
    size_t home;          /* its first unit in the pool */
};

struct party {
    const struct policy *policy;
    struct pool pool;
    struct objects objects;
    struct objects packages;  /* none, unless they are to be filled one after the other */
    struct guest_rank *ranks; /* in the order of mapping */
    uint32_t count;
    bool is_crowded; /* it found too few cores, and stays unbound */
};

/* claim.c. Gives each rank `need` free units of its object, and adds them to `used`. */
bool party_claim_cpus(struct party *party, uint32_t need, hwloc_bitmap_t used, struct error *err);

/* Lets parties that have claimed a unit for each rank divide their objects' free CPUs. */
void parties_share_cpus(struct party *parties, size_t count, hwloc_bitmap_t used);

/* near.c. Gives each rank free GPUs: those near its CPUs, if it has any yet, and else the next
 * ones, whose neighbourhood becomes its object. `taken` has their names. */
bool party_claim_gpus(struct party *party, const struct bind_request *request, struct strv *taken,
                      struct error *err);

#endif
