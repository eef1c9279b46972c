/* Tells a rank that its peer sleeps, and for what, at almost no cost while it does not.
 *
 * To sleep, a rank notes its bell's count, sets an alarm for each thing that it awaits, looks once
 * more, and calls bell_sleep. Whoever has brought such a thing about calls alarm_trip. Both store
 * and then load, which takes a barrier on each side. The tripper stops paying for its own once
 * nobody has slept for a while; the next sleeper then has the kernel run one in its place. */
#ifndef OPAL_SHMEM_ALARM_H
#define OPAL_SHMEM_ALARM_H

#include <stdbool.h>

#include "opal/shmem/bell.h"

enum alarm_state { ALARM_OFF, ALARM_SET, ALARM_UNFENCED };

/* Shared by one sleeper and one tripper. It starts all zero. */
struct alarm {
    _Alignas(128) _Atomic uint32_t state;
};

/* The tripper's own side of it. */
struct tripwire {
    struct alarm *alarm;
    struct bell *bell;
    uint32_t idle_trips;
};

/* Returns whether the sleeper must call alarm_fence_trippers before its last look. */
bool alarm_set(struct alarm *alarm);
/* If this fails, that look may come too early, and the sleep must be short. */
bool alarm_fence_trippers(void);

void alarm_trip_fenced(struct tripwire *wire);

static inline void alarm_trip(struct tripwire *wire)
{
    atomic_signal_fence(memory_order_seq_cst);
    if (atomic_load_explicit(&wire->alarm->state, memory_order_relaxed) != ALARM_UNFENCED)
        alarm_trip_fenced(wire);
}

#endif
