/* What one rank sleeps on, whichever of its channels it waits for. */
#ifndef OPAL_SHMEM_BELL_H
#define OPAL_SHMEM_BELL_H

#include <stdatomic.h>
#include <stdint.h>
#include <time.h>

/* A job has one array of them on each node, which starts all zero. */
struct bell {
    _Alignas(128) _Atomic uint32_t rings;
};

/* Wakes whoever sleeps on it. */
void bell_ring(struct bell *bell);

/* Until the count is not `rings`, or `deadline` on CLOCK_MONOTONIC. It may return early. */
void bell_sleep(struct bell *bell, uint32_t rings, const struct timespec *deadline);

#endif
