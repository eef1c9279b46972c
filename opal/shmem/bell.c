#include "opal/shmem/bell.h"

#include <limits.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

void bell_ring(struct bell *bell)
{
    bell->rings++;
    syscall(SYS_futex, &bell->rings, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
}

void bell_sleep(struct bell *bell, uint32_t rings, const struct timespec *deadline)
{
    syscall(SYS_futex, &bell->rings, FUTEX_WAIT_BITSET, rings, deadline, NULL,
            FUTEX_BITSET_MATCH_ANY);
}
