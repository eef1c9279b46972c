/* Waiting for channels: a spin while the answer may be near, and then sleep. */
#include <errno.h>
#include <sched.h>
#include <sys/param.h>

#include "opal/shmem/cpu.h"
#include "orted/client/channel.h"
#include "orted/client/clock.h"

/* Longer than a wake-up, or two ranks that once slept would keep putting each other to sleep. */
#define SPIN (50 * MICROSECOND)
#define CROWDED_SPIN (2 * MICROSECOND)
#define LOOKS_PER_CLOCK 16
#define UNSURE_SLEEP MILLISECOND
#define LONGEST_SLEEP (3600 * SECOND)

#define ALL_EVENTS (ORTED_CHANNEL_READABLE | ORTED_CHANNEL_WRITABLE)

struct wait {
    struct orted_channel_poll *polls;
    int count;
    const struct pair *pair; /* any of them, as all have the rank's bell */
};

static int count_ready(const struct wait *wait)
{
    int count = 0;
    for (struct orted_channel_poll *each = wait->polls; each < wait->polls + wait->count; each++) {
        each->ready = each->channel ? channel_ready(each->channel, each->events) : 0;
        count += each->ready != 0;
    }
    return count;
}

/* Also tells the peers where this rank is. */
static bool shares_cpu_with_peer(const struct wait *wait)
{
    int cpu = sched_getcpu() + 1;
    bool is_shared = false;
    for (int i = 0; i < wait->count; i++) {
        orted_channel_t *channel = wait->polls[i].channel;
        if (!channel)
            continue;
        if (atomic_load_explicit(&channel->own->cpu, memory_order_relaxed) != cpu)
            atomic_store_explicit(&channel->own->cpu, cpu, memory_order_relaxed);
        is_shared |= atomic_load_explicit(&channel->peer->cpu, memory_order_relaxed) == cpu;
    }
    return is_shared;
}

/* It never yields: that would give a busy neighbour a whole time slice, while a sleeper is run as
 * soon as it is woken. */
static int spin(const struct wait *wait, int64_t start)
{
    if (shares_cpu_with_peer(wait))
        return 0;
    int64_t end = start + (wait->pair->is_crowded ? CROWDED_SPIN : SPIN);
    int ready = 0;
    for (int looks = 1; !ready && (looks % LOOKS_PER_CLOCK || clock_now() < end); looks++) {
        cpu_relax();
        ready = count_ready(wait);
    }
    return ready;
}

/* Returns whether every peer is sure to see them. */
static bool set_alarms(const struct wait *wait)
{
    bool needs_fence = false;
    for (struct orted_channel_poll *each = wait->polls; each < wait->polls + wait->count; each++) {
        if (each->channel && each->events & ORTED_CHANNEL_READABLE)
            needs_fence |= alarm_set(&each->channel->own->awaits_data);
        if (each->channel && each->events & ORTED_CHANNEL_WRITABLE)
            needs_fence |= alarm_set(&each->channel->own->awaits_room);
    }
    return !needs_fence || alarm_fence_trippers();
}

static int sleep_once(const struct wait *wait, int64_t deadline)
{
    struct bell *bell = wait->pair->own_bell;
    uint32_t rings = bell->rings;
    int64_t longest = set_alarms(wait) ? LONGEST_SLEEP : UNSURE_SLEEP;
    int ready = count_ready(wait);
    if (ready)
        return ready;
    int64_t latest = clock_now() + longest, end = MIN(deadline, latest);
    bell_sleep(bell, rings, &(struct timespec){end / SECOND, end % SECOND});
    return count_ready(wait);
}

/* NULL if the list is wrong, or has no channel. */
static const struct pair *find_pair(const struct orted_channel_poll *polls, int count)
{
    const struct pair *pair = NULL;
    for (int i = 0; polls && i < count; i++) {
        if (polls[i].events & ~ALL_EVENTS)
            return NULL;
        if (polls[i].channel)
            pair = &polls[i].channel->pair;
    }
    return pair;
}

int orted_channel_wait(struct orted_channel_poll *polls, int count, int timeout_ms)
{
    const struct wait wait = {polls, count, find_pair(polls, count)};
    if (!wait.pair)
        return -EINVAL;
    int ready = count_ready(&wait);
    if (ready || timeout_ms == 0)
        return ready;
    int64_t start = clock_now(),
            deadline = timeout_ms < 0 ? INT64_MAX : start + timeout_ms * MILLISECOND;
    ready = spin(&wait, start);
    while (!ready && clock_now() < deadline)
        ready = sleep_once(&wait, deadline);
    return ready;
}
