/* Divides cores, or hardware threads, evenly among processes. */
#ifndef OPAL_TOPO_DIVIDE_H
#define OPAL_TOPO_DIVIDE_H

#include <hwloc.h>
#include <stddef.h>

/* Adds each of the `units`, which are in the topology's order, to one of the `shares`. There are
 * no more shares than units. Shares end where NUMA nodes and caches do, unless that would leave
 * one with fewer than `threads` CPUs. */
void divide_evenly(const hwloc_obj_t *units, size_t unit_count, hwloc_bitmap_t *shares,
                   size_t share_count, size_t threads);

#endif
