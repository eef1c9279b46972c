#include "opal/proc/memory.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "opal/proc/cgroup.h"
#include "opal/proc/procfs.h"

static const struct hierarchy {
    const char *controller, *limit, *use;
    const char *active_cache, *inactive_cache; /* which the kernel drops before it kills */
} hierarchies[] = {
    {"memory", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_active_file",
     "total_inactive_file"},
    {"", "memory.max", "memory.current", "active_file", "inactive_file"},
};

/* UINT64_MAX for "max", or if there is no such file. */
static uint64_t read_number(const char *folder, const char *name)
{
    char *text = procfs_read("%s/%s", folder, name);
    uint64_t number = text && isdigit((unsigned char)*text) ? strtoull(text, NULL, 10) : UINT64_MAX;
    free(text);
    return number;
}

static uint64_t room_in_group(const struct hierarchy *kind, const char *folder, uint64_t room)
{
    uint64_t limit = read_number(folder, kind->limit);
    if (limit > INT64_MAX / 2)
        return room;
    char *stat = procfs_read("%s/memory.stat", folder);
    limit += procfs_field(stat, kind->active_cache) + procfs_field(stat, kind->inactive_cache);
    free(stat);
    uint64_t use = read_number(folder, kind->use);
    return MIN(room, limit - MIN(limit, use));
}

static uint64_t limit_of_group(const struct hierarchy *kind, const char *folder, uint64_t least)
{
    uint64_t limit = read_number(folder, kind->limit);
    return limit > INT64_MAX / 2 ? least : MIN(least, limit);
}

typedef uint64_t lower_fn(const struct hierarchy *kind, const char *folder, uint64_t least);

static uint64_t least_of_groups(lower_fn *lower, uint64_t least)
{
    for (const struct hierarchy *kind = hierarchies; kind < hierarchies + ARRAY_LEN(hierarchies);
         kind++) {
        char *folder = cgroup_folder_of(getpid(), kind->controller);
        for (; folder && strlen(folder) >= strlen(CGROUP_MOUNT); *strrchr(folder, '/') = '\0')
            least = lower(kind, folder, least);
        free(folder);
    }
    return least;
}

uint64_t memory_room(void)
{
    char *meminfo = procfs_read("/proc/meminfo");
    uint64_t available = meminfo ? procfs_field(meminfo, "MemAvailable") : UINT64_MAX;
    free(meminfo);
    return least_of_groups(room_in_group, available);
}

uint64_t memory_limit(void)
{
    return least_of_groups(limit_of_group,
                           (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE));
}
