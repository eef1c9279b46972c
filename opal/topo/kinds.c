#include "opal/topo/kinds.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "opal/util/alloc.h"

/* Like cores differ by a few percent in their top speed, and hwloc calls each speed a kind. */
#define SAME_SPEED_RATIO 0.85

struct kind {
    int efficiency; /* -1 if hwloc cannot rank the kinds */
    const char *core_type;
    double megahertz;
};

static struct kind read_kind(hwloc_topology_t topology, int index, hwloc_bitmap_t cpus)
{
    struct kind kind = {.efficiency = -1};
    unsigned count = 0;
    struct hwloc_info_s *infos = NULL;
    hwloc_cpukinds_get_info(topology, (unsigned)index, cpus, &kind.efficiency, &count, &infos, 0);
    for (unsigned i = 0; i < count; i++) {
        if (strcmp(infos[i].name, "CoreType") == 0)
            kind.core_type = infos[i].value;
        if (strcmp(infos[i].name, "FrequencyMaxMHz") == 0)
            kind.megahertz = strtod(infos[i].value, NULL);
    }
    return kind;
}

static bool is_weaker(const struct kind *kind, const struct kind *best)
{
    if (kind->core_type && strcmp(kind->core_type, "IntelAtom") == 0)
        return true;
    if (kind->core_type && best->core_type && strcmp(kind->core_type, best->core_type) == 0)
        return false;
    if (kind->megahertz > 0 && best->megahertz > 0)
        return kind->megahertz < SAME_SPEED_RATIO * best->megahertz;
    return kind->efficiency < best->efficiency;
}

/* A core is of one kind, even where hwloc tells its threads apart. */
static void keep_whole_cores(hwloc_topology_t topology, hwloc_bitmap_t cpus)
{
    for (hwloc_obj_t core = NULL;
         (core = hwloc_get_next_obj_by_type(topology, HWLOC_OBJ_CORE, core));)
        if (!hwloc_bitmap_isincluded(core->cpuset, cpus))
            hwloc_bitmap_andnot(cpus, cpus, core->cpuset);
}

/* hwloc lists the strongest kind last. */
hwloc_bitmap_t kinds_efficiency_cpus(hwloc_topology_t topology)
{
    hwloc_bitmap_t weak = must_have(hwloc_bitmap_alloc());
    hwloc_bitmap_t cpus = must_have(hwloc_bitmap_alloc());
    int count = hwloc_cpukinds_get_nr(topology, 0);
    for (int i = 0; i < count && count > 1; i++) {
        struct kind best = read_kind(topology, count - 1, NULL);
        struct kind kind = read_kind(topology, i, cpus);
        if (is_weaker(&kind, &best))
            hwloc_bitmap_or(weak, weak, cpus);
    }
    hwloc_bitmap_free(cpus);
    keep_whole_cores(topology, weak);
    return weak;
}
