/* The channels of one job on this node: who has which end, and telling one when the other has gone.
 * Ranks are local indexes here. */
#ifndef ORTED_SHM_PAIRS_H
#define ORTED_SHM_PAIRS_H

#include "opal/shmem/pair.h"
#include "opal/util/idset.h"
#include "orted/shm/stock.h"

/* With only `stock` set, it is empty. */
struct pairs {
    struct stock *stock;
    int bells_fd;
    struct bell *bells;          /* NULL until someone needs them */
    struct link_pair **by_lower; /* for each rank, those to higher ones, oldest first */
    struct idset ended;
};

/* Returns the size of the bells in `bells_fd`; or 0, with errno. */
size_t pairs_make_bells(struct pairs *pairs);
void pairs_clear(struct pairs *pairs);

/* The oldest of the two ranks whose end `own` has not had yet, or else a new one. Sets errno. */
struct segment *pairs_open(struct pairs *pairs, uint32_t own, uint32_t peer);
void pairs_close(struct pairs *pairs, const struct segment *segment, uint32_t own, uint32_t peer);
/* The ends that it never opened close too. */
void pairs_on_rank_exit(struct pairs *pairs, uint32_t rank);

#endif
