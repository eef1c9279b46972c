/* The GPUs of a topology that a job may use. */
#ifndef OPAL_TOPO_GPUS_H
#define OPAL_TOPO_GPUS_H

#include <hwloc.h>

#include "opal/util/error.h"
#include "opal/util/strv.h"

struct gpus {
    const char *variable; /* that hides the others, such as CUDA_VISIBLE_DEVICES */
    bool was_inherited;   /* the job's environment has it already */
    struct strv names;    /* as they stand in that variable */
    hwloc_obj_t *near;    /* for each, the object whose CPUs are nearest */
};

/* All of them in the order of the PCI bus; or those that the variable lists in `own_env`, or
 * else in `env`. The result must be cleared, even after a failure. */
bool gpus_find(hwloc_topology_t topology, const struct strv *own_env, const struct strv *env,
               struct gpus *gpus, struct error *err);
void gpus_clear(struct gpus *gpus);

#endif
