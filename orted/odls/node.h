/* What this node adds to a job. */
#ifndef ORTED_ODLS_NODE_H
#define ORTED_ODLS_NODE_H

#include "orted/job/job.h"

struct node_facts {
    char *folder; /* private to the job; made by whoever needs it first */
    bool is_oversubscribed;
    struct strv server_env; /* how to reach the PMIx server */
    char *topology_file;
};

void node_facts_init(struct node_facts *node, const struct job *job, const char *daemon_folder);
void node_facts_clear(struct node_facts *node);

/* The whole node as XML, written at the first call: one discovery in place of one in every rank.
 * NULL if that fails, and the ranks must do their own. */
const char *node_topology_file(struct node_facts *node);

#endif
