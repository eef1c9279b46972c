#include "opal/proc/reap.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>
#include <uthash.h>

#include "opal/event/loop.h"
#include "opal/proc/procfs.h"
#include "opal/util/alloc.h"

/* A process that is stuck in the kernel, or runs as another user, cannot be killed. */
#define KILL_PATIENCE 5.0

struct child {
    pid_t pid;
    reap_fn *fn;
    void *arg;
    UT_hash_handle hh;
};

static struct child *children;
static reap_observer_fn *observer;

void reap_watch(pid_t pid, reap_fn *fn, void *arg)
{
    struct child *child = xmalloc(sizeof *child);
    *child = (struct child){.pid = pid, .fn = fn, .arg = arg};
    HASH_ADD_INT(children, pid, child);
}

/* Returns a child without a function if it was not watched. */
static struct child take_child(pid_t pid)
{
    struct child *child;
    HASH_FIND_INT(children, &pid, child);
    if (!child)
        return (struct child){0};
    HASH_DEL(children, child);
    struct child copy = *child;
    free(child);
    return copy;
}

void reap_forget(pid_t pid)
{
    take_child(pid);
}

bool reap_is_watched(pid_t pid)
{
    const struct child *child;
    HASH_FIND_INT(children, &pid, child);
    return child != NULL;
}

void reap_observe(reap_observer_fn *fn)
{
    observer = fn;
}

/* Returns as waitpid does. */
static pid_t collect_next(int *status)
{
    if (!observer)
        return waitpid(-1, status, WNOHANG);
    siginfo_t info = {0};
    struct rusage usage;
    /* The C library's waitid lacks the last argument. */
    if (syscall(SYS_waitid, P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT, &usage) < 0 ||
        !info.si_pid)
        return 0;
    if (info.si_code != CLD_TRAPPED)
        observer(info.si_pid, &usage);
    return waitpid(info.si_pid, status, WNOHANG);
}

void reap_children(void)
{
    int status;
    for (pid_t pid; (pid = collect_next(&status)) > 0;) {
        struct child child = take_child(pid);
        if (child.fn)
            child.fn(child.arg, status);
    }
}

static void add_pid(void *pids, pid_t pid)
{
    idset_add(pids, (uint32_t)pid);
}

void reap_list_children(struct idset *pids)
{
    siginfo_t info;
    if (waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT) == 0)
        procfs_list_own_children(add_pid, pids);
}

static void list_descendants_in(pid_t parent, pid_t group, struct idset *found)
{
    struct idset pids = {0};
    procfs_list_children(parent, add_pid, &pids);
    IDSET_FOREACH (&pids, pid) {
        if (getpgid((pid_t)pid) == group && idset_add(found, pid))
            list_descendants_in((pid_t)pid, group, found);
    }
    idset_clear(&pids);
}

bool reap_signal_own_in_group(pid_t group, int signal)
{
    struct idset pids = {0};
    list_descendants_in(getpid(), group, &pids);
    bool found = pids.count > 0;
    IDSET_FOREACH (&pids, pid) {
        kill((pid_t)pid, signal);
    }
    idset_clear(&pids);
    return found;
}

/* Returns whether there was any child to kill or to collect. */
static bool kill_children(reap_choice_fn *is_chosen, const void *arg)
{
    struct idset pids = {0};
    bool found = false;
    reap_list_children(&pids);
    IDSET_FOREACH (&pids, pid) {
        if (!is_chosen(arg, (pid_t)pid))
            continue;
        /* This also proves that it is our child, should /proc show another pid namespace. */
        pid_t collected = waitpid((pid_t)pid, NULL, WNOHANG);
        if (collected > 0 || (collected == 0 && kill((pid_t)pid, SIGKILL) == 0))
            found = true;
    }
    idset_clear(&pids);
    return found;
}

/* Each death hands us the next generation. */
static bool kill_generations(reap_choice_fn *is_chosen, const void *arg)
{
    bool found = false;
    double end = loop_now() + KILL_PATIENCE;
    while (kill_children(is_chosen, arg) && loop_now() < end) {
        found = true;
        usleep(200);
    }
    return found;
}

static bool is_not_spared(const void *spared, pid_t pid)
{
    return !idset_has(spared, (uint32_t)pid);
}

bool reap_kill_descendants(const struct idset *spared)
{
    return kill_generations(is_not_spared, spared);
}

struct orphan_choice {
    reap_choice_fn *is_chosen;
    const void *arg;
    struct idset *chosen; /* a dying process no longer shows what it was chosen by */
};

static bool is_chosen_orphan(const void *arg, pid_t pid)
{
    const struct orphan_choice *choice = arg;
    if (!reap_is_watched(pid) && choice->is_chosen(choice->arg, pid))
        idset_add(choice->chosen, (uint32_t)pid);
    return idset_has(choice->chosen, (uint32_t)pid);
}

void reap_kill_orphans(reap_choice_fn *is_chosen, const void *arg)
{
    struct idset chosen = {0};
    kill_generations(is_chosen_orphan, &(struct orphan_choice){is_chosen, arg, &chosen});
    idset_clear(&chosen);
}

int status_to_code(int status)
{
    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

struct status_text signal_name(int signal)
{
    struct status_text name;
    const char *short_name = sigabbrev_np(signal);
    if (short_name)
        snprintf(name.text, sizeof name.text, "SIG%s", short_name);
    else
        snprintf(name.text, sizeof name.text, "signal %d", signal);
    return name;
}

struct status_text status_describe(int status)
{
    struct status_text words;
    if (WIFSIGNALED(status))
        snprintf(words.text, sizeof words.text, "was killed by %.20s",
                 signal_name(WTERMSIG(status)).text);
    else
        snprintf(words.text, sizeof words.text, "exited with %d", WEXITSTATUS(status));
    return words;
}
