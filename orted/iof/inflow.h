/* A job's stdin on one daemon.
 *
 * A single reader on the launching host gets the submitter's own descriptor, so that nothing is
 * read ahead of it, unless the plan says that it is copied. Otherwise the root reads a copy and
 * sends it down the tree, never further ahead of the slowest reader than one window. Each daemon
 * says how far its readers have come. */
#ifndef ORTED_IOF_INFLOW_H
#define ORTED_IOF_INFLOW_H

#include "orted/rml/team.h"

struct inflow;

/* Whether the job reads the submitter's stdin through the copy. */
bool inflow_needs_copy(const struct job *job);

/* Borrows the submitter's stdin and the pipe with its copy. Both are -1 except at the root. */
struct inflow *inflow_create(const struct team *team, int real_fd, int copy_fd);
void inflow_destroy(struct inflow *inflow);

/* Returns the descriptor for a local rank to read, which the caller closes; or -1. */
int inflow_open_rank(struct inflow *inflow, uint32_t local_index, struct error *err);
bool inflow_is_direct(const struct inflow *inflow, uint32_t local_index);
void inflow_on_rank_exit(struct inflow *inflow, uint32_t local_index);

void inflow_on_data(struct inflow *inflow, const struct msg_stdin *piece);
void inflow_on_taken(struct inflow *inflow, uint32_t child, const struct msg_credit *taken);
void inflow_on_child_lost(struct inflow *inflow, uint32_t child);

#endif
