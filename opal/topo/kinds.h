/* Tells a hybrid processor's efficiency cores from its performance cores. */
#ifndef OPAL_TOPO_KINDS_H
#define OPAL_TOPO_KINDS_H

#include <hwloc.h>

/* Returns their CPUs, which the caller frees. On most processors there are none. */
hwloc_bitmap_t kinds_efficiency_cpus(hwloc_topology_t topology);

#endif
