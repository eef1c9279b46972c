/* A node's load, memory, disks, interfaces and InfiniBand ports. */
#ifndef PLUGINS_PSTAT_NODE_H
#define PLUGINS_PSTAT_NODE_H

#include "opal/dss/stats.h"

/* Reads `root`/proc and `root`/sys. What is not there stays zero. */
void pstat_read_node_below(const char *root, struct dss_node_stats *node);

#endif
