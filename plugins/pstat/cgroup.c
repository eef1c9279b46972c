/* Adds what a cgroup of version 2 knows even without controllers: who is in it, and the CPU time
 * of all that ever were. */
#include "opal/proc/cgroup.h"

#include <stdlib.h>
#include <unistd.h>

#include "opal/proc/procfs.h"
#include "plugins/pstat/procfs.h"

static char *find_group(pid_t pid)
{
    return cgroup_folder_of(pid, "");
}

/* A container may have some other group mounted where ours should be. */
static bool holds_us(const char *group)
{
    char *members = procfs_read("%s/cgroup.procs", group);
    char *at = members;
    pid_t self = getpid();
    bool found = false;
    while (!found && at && at[0] && at[1])
        found = strtol(at, &at, 10) == self;
    free(members);
    return found;
}

static char *find_home(void)
{
    char *home = find_group(getpid());
    if (home && access(home, W_OK) == 0 && holds_us(home))
        return home;
    free(home);
    return NULL;
}

static bool probe(void)
{
    char *home = find_home();
    bool has_home = home != NULL;
    free(home);
    return has_home;
}

static double read_cpu_seconds(const char *group)
{
    char *text = procfs_read("%s/cpu.stat", group);
    uint64_t microseconds = procfs_field(text, "usage_usec");
    free(text);
    return (double)microseconds / 1e6;
}

const struct pstat_component pstat_cgroup_component = {
    .base = {"cgroup", PSTAT_INTERFACE_VERSION, 20, probe},
    .read_node = pstat_procfs_read_node,
    .list_children = pstat_procfs_list_children,
    .find_home = find_home,
    .find_group = find_group,
    .read_cpu_seconds = read_cpu_seconds,
};
