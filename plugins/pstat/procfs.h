/* What the cgroup component shares with the procfs component. */
#ifndef PLUGINS_PSTAT_PROCFS_H
#define PLUGINS_PSTAT_PROCFS_H

#include "orted/pstat.h"

void pstat_procfs_read_node(struct dss_node_stats *node);
void pstat_procfs_list_children(pid_t pid, uint32_t thread_count, pstat_pid_fn *fn, void *arg);

#endif
