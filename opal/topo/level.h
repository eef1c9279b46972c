/* The kinds of object in a node that ranks are mapped and bound to. */
#ifndef OPAL_TOPO_LEVEL_H
#define OPAL_TOPO_LEVEL_H

#include <hwloc.h>
#include <stdbool.h>

/* From large to small. */
enum level {
    LEVEL_NODE,
    LEVEL_PACKAGE,
    LEVEL_NUMA,
    LEVEL_L3,
    LEVEL_L2,
    LEVEL_L1,
    LEVEL_CORE,
    LEVEL_HWTHREAD,
};

/* Takes every launcher's names, in any letter case. */
bool level_parse(const char *word, enum level *level);
const char *level_name(enum level level);

/* The object of that level which holds `inner`. If there is none, it is the largest part of the
 * node around `inner` that has none; but a hardware thread without a core is its own core, and the
 * answer is NULL for a cache that the whole node lacks. */
hwloc_obj_t level_object_of(hwloc_topology_t topology, hwloc_obj_t inner, enum level level);

#endif
