#include "opal/proc/become.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/mempolicy.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "opal/proc/mark.h"
#include "opal/proc/numa.h"

int become_find_terminal(const struct traits *traits)
{
    static int fd = -2;
    if (traits->leaves_terminal && fd == -2)
        fd = open("/dev/tty", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    return traits->leaves_terminal ? fd : -1;
}

static bool place_descriptors(const int *given)
{
    static const int targets[SPAWN_FDS] = {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO,
                                           SPAWN_EXTRA_FD};
    int fds[] = {given[0], given[1], given[2], given[3]};
    /* One that lies where an earlier one goes is first moved out of the way. */
    for (int i = 0; i < SPAWN_FDS; i++)
        if (fds[i] >= 0 && fds[i] < i &&
            (fds[i] = fcntl(fds[i], F_DUPFD_CLOEXEC, SPAWN_EXTRA_FD + 1)) < 0)
            return false;
    for (int i = 0; i < SPAWN_FDS; i++)
        if (fds[i] >= 0 &&
            (fds[i] == targets[i] ? fcntl(fds[i], F_SETFD, 0) : dup2(fds[i], targets[i])) < 0)
            return false;
    /* Libraries open descriptors without close-on-exec. */
    syscall(SYS_close_range, STDERR_FILENO + 1, SPAWN_EXTRA_FD - (given[SPAWN_FDS - 1] >= 0), 0);
    syscall(SYS_close_range, SPAWN_EXTRA_FD + 1, ~0U, 0);
    return true;
}

/* It is only a preference, and containers often forbid it, so a failure is none. */
static void prefer_memory(int node)
{
    int policy;
    if (node >= NUMA_MAX_NODES || syscall(SYS_get_mempolicy, &policy, NULL, 0, NULL, 0) < 0 ||
        policy != MPOL_DEFAULT)
        return;
    syscall(SYS_set_mempolicy, MPOL_PREFERRED, numa_mask_of(node).words, NUMA_MASK_BITS);
}

static bool lower_limits(const struct kernel_limits *limits)
{
    for (size_t i = 0; i < limits->count; i++) {
        struct rlimit old, wanted = limits->each[i].value;
        if (getrlimit(limits->each[i].resource, &old) < 0 ||
            setrlimit(limits->each[i].resource,
                      &(struct rlimit){MIN(wanted.rlim_cur, old.rlim_max),
                                       MIN(wanted.rlim_max, old.rlim_max)}) < 0)
            return false;
    }
    return true;
}

static bool set_up(const struct destiny *destiny)
{
    const struct traits *traits = destiny->traits;
    if (traits->death_signal &&
        (prctl(PR_SET_PDEATHSIG, traits->death_signal) < 0 || getppid() != traits->parent))
        return false;
    if (destiny->terminal >= 0)
        ioctl(destiny->terminal, TIOCNOTTY);
    if (traits->umask >= 0)
        umask((mode_t)traits->umask);
    if (setpgid(0, traits->group) < 0 || !place_descriptors(destiny->fds) ||
        !lower_limits(&traits->limits))
        return false;
    if (traits->file_limit.rlim_cur != traits->file_limit.rlim_max)
        setrlimit(RLIMIT_NOFILE, &traits->file_limit);
    if (traits->mark)
        mark_self(traits->mark);
    if (traits->allows_debugger)
        prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    if (traits->memory_node >= 0)
        prefer_memory(traits->memory_node);
    return (!traits->stops || ptrace(PTRACE_TRACEME, 0, NULL, NULL) == 0) &&
           (!traits->cpus_size ||
            sched_setaffinity(0, traits->cpus_size, (const cpu_set_t *)traits->cpus) == 0);
}

void become(const struct destiny *destiny)
{
    struct outcome *outcome = destiny->outcome;
    if (!set_up(destiny)) {
        outcome->step = SPAWN_SET_UP;
    } else if (destiny->folder && chdir(destiny->folder) < 0) {
        outcome->step = SPAWN_ENTER_FOLDER;
    } else {
        sigset_t blocked;
        sigemptyset(&blocked);
        if (destiny->traits->blocks_sigpipe)
            sigaddset(&blocked, SIGPIPE);
        sigprocmask(SIG_SETMASK, &blocked, NULL);
        execve(destiny->path, destiny->argv, destiny->env);
        outcome->step = SPAWN_EXECUTE;
    }
    outcome->error = errno;
    _exit(EXIT_FAILURE);
}
