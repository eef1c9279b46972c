/* What this node adds to a job. */
#ifndef ORTED_ODLS_NODE_H
#define ORTED_ODLS_NODE_H

#include "orted/job/bind.h"
#include "orted/job/job.h"

struct node_facts {
    char *folder; /* private to the job; made by whoever needs it first */
    bool is_oversubscribed;
    bool is_released;       /* ranks that have yet to start are not held for a debugger */
    struct strv server_env; /* how to reach the PMIx server */
    struct seating seating; /* empty if no rank is bound */
    int *memory_nodes;      /* for each seat, the one NUMA node that is near it, or -1 */
    char *topology_file;
    uint64_t first_mark; /* each local rank has the next */
    char *cgroup;        /* as from confine_make_cgroups, or NULL */
};

/* It must be cleared, even after a failure. */
bool node_facts_init(struct node_facts *node, const struct job *job, const char *daemon_folder,
                     struct error *err);
void node_facts_clear(struct node_facts *node);

const struct seat *node_seat(const struct node_facts *node, uint32_t local_index);

/* The whole node as XML, written at the first call: one discovery in place of one in every rank.
 * NULL if that fails, and the ranks must do their own. */
const char *node_topology_file(struct node_facts *node, bool has_fabric);

#endif
