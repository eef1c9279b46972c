/* What a new process does between its fork and its exec. */
#ifndef OPAL_PROC_BECOME_H
#define OPAL_PROC_BECOME_H

#include "opal/proc/spawn.h"

/* The members are as in struct spawn, but hold no pointer, so another process can be given them. */
struct traits {
    pid_t parent, group;
    int death_signal;
    int umask, memory_node; /* -1: none */
    bool leaves_terminal, blocks_sigpipe, stops, allows_debugger;
    uint64_t mark;
    struct kernel_limits limits;
    struct rlimit file_limit; /* all zero: ours */
    size_t cpus_size;
    unsigned long cpus[SPAWN_MAX_CPUS / (8 * sizeof(long))];
};

/* The new process's word to the one that waits for it, in memory that they share. */
struct outcome {
    volatile int error;
    volatile enum spawn_step step;
};

struct destiny {
    const struct traits *traits;
    const int *fds;
    int terminal; /* from become_find_terminal */
    const char *folder, *path;
    char *const *argv, *const *env;
    struct outcome *outcome;
};

/* Call it before the fork. */
int become_find_terminal(const struct traits *traits);

/* It makes system calls and nothing else, so a child of vfork may call it. */
_Noreturn void become(const struct destiny *destiny);

#endif
