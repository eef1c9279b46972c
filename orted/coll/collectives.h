/* Gathers data from some or all ranks of a job, and gives the whole to each of their nodes.
 *
 * Contributions merge on their way up the tree, and the result comes down the same branches.
 * Collectives with the same kind, name and participants complete in the order in which they began,
 * so a contribution belongs to the oldest round that its sender has not yet joined.
 * No round waits for a branch whose participants have all ended. */
#ifndef ORTED_COLL_COLLECTIVES_H
#define ORTED_COLL_COLLECTIVES_H

#include "orted/rml/team.h"

enum collective_kind {
    COLLECTIVE_FENCE,
    COLLECTIVE_BARRIER,
    COLLECTIVE_GROUP_BEGIN,
    COLLECTIVE_GROUP_END
};
enum collective_end { COLLECTIVE_WHOLE, COLLECTIVE_PARTIAL, COLLECTIVE_TIMED_OUT, COLLECTIVE_GONE };

/* `data` is all contributions, one after the other, and lasts for the call. */
typedef void collective_fn(void *arg, enum collective_end end, const struct dss_bytes *data);

struct collectives;

/* `ended` is the ranks at or below this daemon that have ended; it is borrowed. */
struct collectives *collectives_create(const struct team *team, const struct idset *ended);

/* Open calls end with COLLECTIVE_GONE. */
void collectives_destroy(struct collectives *all);

/* This node's part, once all its participants have arrived. `fn` is called exactly once, perhaps
 * before this returns. A `timeout` of 0 is none. */
void collectives_join(struct collectives *all, const struct msg_collective *part, double timeout,
                      collective_fn *fn, void *arg);

void collectives_on_contribution(struct collectives *all, uint32_t child,
                                 const struct msg_collective *part);
void collectives_on_release(struct collectives *all, const struct msg_collective *result);

/* Call when `ended` has grown. */
void collectives_on_ranks_ended(struct collectives *all);

#endif
