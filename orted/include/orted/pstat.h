/* The `pstat` framework: what do processes and the node use?
 * The daemon follows each rank's processes and adds up their figures. A component finds them, and
 * may know more about a rank as a whole. */
#ifndef ORTED_PSTAT_H
#define ORTED_PSTAT_H

#include "opal/dss/stats.h"
#include "opal/mca/component.h"

#define PSTAT_INTERFACE_VERSION 1

typedef void pstat_pid_fn(void *arg, pid_t pid);

struct pstat_component {
    struct component base;

    /* Fills the zeroed `node`, but for its host, time and processes. All of it is from malloc. */
    void (*read_node)(struct dss_node_stats *node);
    void (*list_children)(pid_t pid, uint32_t thread_count, pstat_pid_fn *fn, void *arg);

    /* The rest are all NULL, or give each rank of an accounted job a cgroup of its own. Groups are
     * named by their folders, which the caller frees; NULL is none. */
    char *(*find_home)(void); /* the group below which those are made */
    char *(*find_group)(pid_t pid);
    double (*read_cpu_seconds)(const char *group);
};

#endif
