/* Starts one rank as a child of the daemon, with a peak of memory that is its own.
 * opal/proc/order.h says why. */
#include <errno.h>
#include <fcntl.h>
#include <linux/sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "opal/proc/order.h"
#include "opal/util/alloc.h"

#define FORK_FLAGS (CLONE_PARENT | CLONE_VFORK)

struct rank {
    struct order *order;
    const char *cgroup, *path;
    char **argv, **env;
};

static struct order *map_order(void)
{
    struct stat status;
    if (fstat(ORDER_FD, &status) < 0 || (size_t)status.st_size < sizeof(struct order))
        return NULL;
    void *order =
        mmap(NULL, (size_t)status.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, ORDER_FD, 0);
    close(ORDER_FD);
    return order == MAP_FAILED ? NULL : order;
}

static char *take_string(char **at)
{
    char *text = *at;
    *at += strlen(text) + 1;
    return text;
}

static char **take_strings(char **at, size_t count)
{
    char **list = xcalloc(count + 1, sizeof *list);
    for (size_t i = 0; i < count; i++)
        list[i] = take_string(at);
    return list;
}

static int become(void *arg)
{
    const struct rank *rank = arg;
    struct order *order = rank->order;
    order->pid = getpid();
    if (traits_adopt(&order->traits)) {
        order->step = SPAWN_EXECUTE;
        execve(rank->path, rank->argv, rank->env);
    }
    order->error = errno;
    _exit(EXIT_FAILURE);
}

/* To move a process there later would wait for a grace period of the kernel's RCU. */
static bool fork_into_cgroup(struct rank *rank)
{
    int cgroup = open(rank->cgroup, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (cgroup < 0)
        return false;
    struct clone_args args = {.flags = FORK_FLAGS | CLONE_INTO_CGROUP, .cgroup = (unsigned)cgroup};
    long pid = syscall(SYS_clone3, &args, sizeof args);
    if (pid == 0)
        become(rank);
    return pid > 0;
}

/* Containers often forbid clone3. */
static bool fork_here(struct rank *rank)
{
    static _Alignas(16) char stack[64 << 10];
    return clone(become, stack + sizeof stack, FORK_FLAGS, rank) > 0;
}

int main(void)
{
    struct order *order = map_order();
    if (!order) {
        fputs("rank-starter: only orted runs this program\n", stderr);
        return EXIT_FAILURE;
    }
    char *at = order->strings;
    struct rank rank = {.order = order};
    rank.cgroup = take_string(&at);
    rank.path = take_string(&at);
    rank.argv = take_strings(&at, order->argument_count);
    rank.env = take_strings(&at, order->variable_count);
    order->step = SPAWN_SET_UP;
    order->error = 0;
    if (!fork_into_cgroup(&rank) && !fork_here(&rank))
        order->error = errno;
    _exit(EXIT_SUCCESS);
}
