/* A job's stdout and stderr on one daemon: from its ranks and children, to its parent or, at the
 * root, to the outlet. The two streams are separate flows, unless they end in the same file. */
#ifndef ORTED_IOF_OUTFLOW_H
#define ORTED_IOF_OUTFLOW_H

#include "orted/iof/outlet.h"
#include "orted/rml/team.h"

struct outflow;

/* `outlet` is NULL except at the root. */
struct outflow *outflow_create(const struct team *team, struct outlet *outlet);
void outflow_destroy(struct outflow *outflow);

/* Gives the descriptors for a local rank to write to. The caller closes both, even on failure. */
bool outflow_open_rank(struct outflow *outflow, uint32_t local_index, int fds[STREAMS],
                       struct error *err);
void outflow_on_rank_exit(struct outflow *outflow, uint32_t local_index);

/* No local rank runs any more. What they left behind has a moment to finish writing. */
void outflow_on_ranks_done(struct outflow *outflow);

/* Adds a message that a local rank sent by another way than its streams.
 * Refuses it while too many wait for a slow reader. */
bool outflow_say(struct outflow *outflow, uint32_t rank, uint8_t stream, const char *text);

void outflow_on_output(struct outflow *outflow, uint32_t child, struct msg_output *piece);
void outflow_on_end(struct outflow *outflow, uint32_t child, const struct msg_credit *end);
void outflow_on_credit(struct outflow *outflow, const struct msg_credit *credit);
bool outflow_awaits(struct outflow *outflow, uint32_t child);
void outflow_on_child_lost(struct outflow *outflow, uint32_t child);

/* The job has spawned another, whose lines go to the same place. */
void outflow_expect_company(struct outflow *outflow);

#endif
