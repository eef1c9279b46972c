#include "opal/shmem/alarm.h"

#include <linux/membarrier.h>
#include <sys/syscall.h>
#include <unistd.h>

/* So many barriers of its own cost the tripper about as much as one from the kernel. */
#define IDLE_TRIPS 256

static bool can_be_fenced;

/* This is instant while a process has one thread, and takes milliseconds later. */
__attribute__((constructor)) static void accept_fences(void)
{
    can_be_fenced = syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_GLOBAL_EXPEDITED, 0, 0) == 0;
}

bool alarm_set(struct alarm *alarm)
{
    return atomic_exchange(&alarm->state, ALARM_SET) == ALARM_UNFENCED;
}

bool alarm_fence_trippers(void)
{
    return syscall(SYS_membarrier, MEMBARRIER_CMD_GLOBAL_EXPEDITED, 0, 0) == 0;
}

void alarm_trip_fenced(struct tripwire *wire)
{
    bool is_idle = can_be_fenced && ++wire->idle_trips % IDLE_TRIPS == 0;
    if (atomic_exchange(&wire->alarm->state, is_idle ? ALARM_UNFENCED : ALARM_OFF) == ALARM_SET) {
        wire->idle_trips = 0;
        bell_ring(wire->bell);
    }
}
