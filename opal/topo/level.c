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

/* hwloc hangs memory beside the tree, on the object whose CPUs are near it. */
static bool is_of_level(const struct hwloc_obj *object, enum level level)
{
    return level == LEVEL_NUMA ? object->memory_arity > 0 : object->type == levels[level].type;
}

static bool touches_level(hwloc_topology_t topology, const struct hwloc_obj *part, enum level level)
{
    for (hwloc_obj_t each = NULL;
         (each = hwloc_get_next_obj_by_type(topology, levels[level].type, each));)
        if (hwloc_bitmap_intersects(each->cpuset, part->cpuset))
            return true;
    return false;
}

/* The largest part of the node around `inner` that has no object of the level. */
static hwloc_obj_t gap_around(hwloc_topology_t topology, hwloc_obj_t inner, enum level level)
{
    while (inner->parent && !touches_level(topology, inner->parent, level))
        inner = inner->parent;
    return inner;
}

hwloc_obj_t level_object_of(hwloc_topology_t topology, hwloc_obj_t inner, enum level level)
{
    hwloc_obj_t object = inner;
    while (!is_of_level(object, level) && object->parent)
        object = object->parent;
    if (is_of_level(object, level))
        return object;
    if (level == LEVEL_CORE)
        return inner;
    hwloc_obj_t gap = gap_around(topology, inner, level);
    return gap->parent || !hwloc_obj_type_is_cache(levels[level].type) ? gap : NULL;
}
