/* Knows only what /proc and /sys show to any user. */
#include "plugins/pstat/procfs.h"

#include "opal/proc/procfs.h"
#include "plugins/pstat/node.h"

void pstat_procfs_read_node(struct dss_node_stats *node)
{
    pstat_read_node_below("", node);
}

void pstat_procfs_list_children(pid_t pid, uint32_t thread_count, pstat_pid_fn *fn, void *arg)
{
    if (thread_count == 1)
        procfs_list_children_of_thread(pid, pid, fn, arg);
    else
        procfs_list_children(pid, fn, arg);
}

const struct pstat_component pstat_procfs_component = {
    .base = {"procfs", PSTAT_INTERFACE_VERSION, 10, NULL},
    .read_node = pstat_procfs_read_node,
    .list_children = pstat_procfs_list_children,
};
