/* What the broker must know of the memory through which two ranks talk. */
#ifndef OPAL_SHMEM_PAIR_H
#define OPAL_SHMEM_PAIR_H

#include <stdatomic.h>
#include <stdint.h>

/* Of a pair's segment. All zero is two empty rings. */
#define PAIR_SIZE ((size_t)4096 + 2 * ((size_t)256 << 10))

/* The start of that segment. The broker sets a side's byte with pwrite, and then rings the other
 * side's bell, when that side has closed the channel, lost its connection, or ended. */
struct pair_head {
    _Atomic uint8_t has_gone[2];
};

/* What one rank sleeps on. A job has one array of them on each node, which starts all zero. */
struct bell {
    _Alignas(128) _Atomic uint32_t rings;
    _Atomic uint32_t sleepers;
};

/* Wakes whoever sleeps on it. */
void bell_ring(struct bell *bell);

#endif
