/* Brings a job's shared files down the tree, and leaves one sealed copy of each on this node.
 *
 * They travel as one stream. A daemon passes it on from its own copy, while that is still growing,
 * and no further ahead of its slowest child than one window. Without ranks, it keeps only that. */
#ifndef ORTED_SHM_DELIVERY_H
#define ORTED_SHM_DELIVERY_H

#include "orted/rml/team.h"
#include "orted/shm/stock.h"

struct delivery_handlers {
    void (*on_complete)(void *arg); /* the ranks here may start */
    /* At the root: a line for a terminal, or NULL to erase it. */
    void (*on_progress)(void *arg, const char *text);
};

/* Borrows all. `folder` is the job's on this node. A failure ends the job. */
struct delivery *delivery_start(const struct team *team, struct stock *stock, const char *folder,
                                const struct delivery_handlers *handlers, void *arg);

/* These accept NULL. The copies stay in the stock. */
void delivery_destroy(struct delivery *delivery);
void delivery_stop(struct delivery *delivery);
void delivery_on_data(struct delivery *delivery, const struct dss_bytes *data);
/* CREDIT_CLOSED is for a child that was lost. */
void delivery_on_taken(struct delivery *delivery, uint32_t child, uint64_t bytes);

#endif
