/* The memory through which two ranks talk. Each has a side, 0 or 1. All zero is two empty rings. */
#ifndef OPAL_SHMEM_PAIR_H
#define OPAL_SHMEM_PAIR_H

#include "opal/shmem/alarm.h"
#include "opal/shmem/ring.h"

/* All that the broker knows of it. It sets a side's byte with pwrite, and then rings the other
 * side's bell, when that side has closed the channel, lost its connection, or ended. */
struct pair_head {
    _Atomic uint8_t has_gone[2];
};

struct pair_side {
    struct alarm awaits_data, awaits_room;
    _Alignas(RING_APART) _Atomic int cpu; /* on which it last waited, counted from 1 */
    struct ring outgoing;
};

struct pair_memory {
    struct pair_head head;
    struct pair_side sides[2];
};

#define PAIR_SIZE sizeof(struct pair_memory)

#endif
