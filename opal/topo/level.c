#include "opal/topo/level.h"

#include <strings.h>

#include "opal/util/alloc.h"

static const struct {
    hwloc_obj_type_t type;
    const char *names[2];
} levels[] = {
    [LEVEL_NODE] = {HWLOC_OBJ_MACHINE, {"node", "board"}},
    [LEVEL_PACKAGE] = {HWLOC_OBJ_PACKAGE, {"package", "socket"}},
    [LEVEL_NUMA] = {HWLOC_OBJ_NUMANODE, {"numa", "numanode"}},
    [LEVEL_L3] = {HWLOC_OBJ_L3CACHE, {"l3cache", "l3"}},
    [LEVEL_L2] = {HWLOC_OBJ_L2CACHE, {"l2cache", "l2"}},
    [LEVEL_L1] = {HWLOC_OBJ_L1CACHE, {"l1cache", "l1"}},
    [LEVEL_CORE] = {HWLOC_OBJ_CORE, {"core", "cores"}},
    [LEVEL_HWTHREAD] = {HWLOC_OBJ_PU, {"hwthread", "hwt"}},
};

bool level_parse(const char *word, enum level *level)
{
    for (*level = 0; *level < ARRAY_LEN(levels); ++*level)
        if (strcasecmp(word, levels[*level].names[0]) == 0 ||
            strcasecmp(word, levels[*level].names[1]) == 0)
            return true;
    return false;
}

const char *level_name(enum level level)
{
    return levels[level].names[0];
}

hwloc_obj_t level_object_of(hwloc_topology_t topology, hwloc_obj_t inner, enum level level)
{
    for (hwloc_obj_t object = inner; object; object = object->parent) {
        /* hwloc hangs memory beside the tree, on the object whose CPUs are near it. */
        if (level == LEVEL_NUMA ? object->memory_arity > 0 : object->type == levels[level].type)
            return object;
    }
    return level == LEVEL_PACKAGE ? hwloc_get_root_obj(topology)
           : level == LEVEL_CORE  ? inner
                                  : NULL;
}
