#include "opal/proc/mark.h"

#include <sys/resource.h>
#include <unistd.h>

#define PID_SHIFT 40 /* a pid has 22 bits */

uint64_t mark_reserve(uint32_t count)
{
    static uint64_t used;
    used += count;
    return ((uint64_t)getpid() << PID_SHIFT) + used - count;
}

void mark_self(uint64_t mark)
{
    setrlimit(RLIMIT_LOCKS, &(struct rlimit){mark, RLIM_INFINITY});
}

uint64_t mark_of(pid_t pid)
{
    struct rlimit limit;
    return prlimit(pid, RLIMIT_LOCKS, NULL, &limit) == 0 ? limit.rlim_cur : 0;
}
