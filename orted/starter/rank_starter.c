/* Starts ranks as children of the daemon, each with a peak of memory that is its own.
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

#include "opal/net/fdpass.h"
#include "opal/proc/order.h"
#include "opal/util/alloc.h"

#define FORK_FLAGS (CLONE_PARENT | CLONE_VFORK)

struct rank {
    struct order *order;
    struct destiny destiny;
};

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

static int run_rank(void *arg)
{
    const struct rank *rank = arg;
    rank->order->pid = getpid();
    become(&rank->destiny);
}

/* To move a process there later would wait for a grace period of the kernel's RCU. */
static bool fork_into_cgroup(struct rank *rank, const char *folder)
{
    int cgroup = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (cgroup < 0)
        return false;
    struct clone_args args = {.flags = FORK_FLAGS | CLONE_INTO_CGROUP, .cgroup = (unsigned)cgroup};
    long pid = syscall(SYS_clone3, &args, sizeof args);
    if (pid == 0)
        run_rank(rank);
    close(cgroup);
    return pid > 0;
}

/* Containers often forbid clone3. */
static bool fork_here(struct rank *rank)
{
    _Alignas(16) char stack[128 << 10]; /* within our own, where the sanitizers expect it */
    return clone(run_rank, stack + sizeof stack, FORK_FLAGS, rank) > 0;
}

static void carry_out(struct order *order, const int *fds)
{
    char *at = order->strings;
    const char *cgroup = take_string(&at), *folder = take_string(&at), *path = take_string(&at);
    char **argv = take_strings(&at, order->argument_count);
    char **env = take_strings(&at, order->variable_count);
    struct rank rank = {order,
                        {&order->traits, fds, become_find_terminal(&order->traits),
                         *folder ? folder : NULL, path, argv, env, &order->outcome}};
    order->outcome = (struct outcome){0};
    if (!fork_into_cgroup(&rank, cgroup) && !fork_here(&rank))
        order->outcome.error = errno;
    free(argv);
    free(env);
}

static void serve(const int fds[1 + SPAWN_FDS])
{
    struct stat status = {0};
    fstat(fds[0], &status);
    void *order = mmap(NULL, (size_t)status.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, fds[0], 0);
    if (order != MAP_FAILED) {
        carry_out(order, fds + 1);
        munmap(order, (size_t)status.st_size);
    }
    for (size_t i = 0; i <= SPAWN_FDS; i++)
        close(fds[i]);
}

int main(void)
{
    int fds[1 + SPAWN_FDS];
    while (fdpass_receive(STDIN_FILENO, fds, ARRAY_LEN(fds))) {
        serve(fds);
        if (write(STDIN_FILENO, "", 1) != 1)
            break;
    }
    if (errno == ENOTSOCK)
        fputs("rank-starter: only orted runs this program\n", stderr);
    _exit(errno == ENOTSOCK); /* the daemon may kill it by now, and a leak checker would say so */
}
