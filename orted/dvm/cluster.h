/* The hosts that the root's jobs may use, and their hardware. */
#ifndef ORTED_DVM_CLUSTER_H
#define ORTED_DVM_CLUSTER_H

#include "orted/dvm/daemon.h"
#include "orted/dvm/hosts.h"

struct cluster {
    struct hosts hosts;
    hwloc_topology_t assumed;     /* --topology */
    hwloc_topology_t *topologies; /* by host */
    bool nodes_share_host;
};

/* `listed` is as for hosts_find. */
bool cluster_find(struct cluster *cluster, const struct hostlist *listed, struct error *err);

/* Takes the topologies from the survey, unless one is assumed. */
bool cluster_learn_hardware(struct cluster *cluster, struct survey *survey, struct error *err);
struct site cluster_site(struct cluster *cluster);
void cluster_clear(struct cluster *cluster);

#endif
