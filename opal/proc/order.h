/* What a starter is told, and what it answers, in one file in memory.
 *
 * The kernel counts the memory that a process had before its exec towards its peak, and a child of
 * vfork had all of its parent's. A starter is a tiny program that forks the process in our place,
 * as our child. It has an empty environment and no arguments, and finds the order on ORDER_FD. */
#ifndef OPAL_PROC_ORDER_H
#define OPAL_PROC_ORDER_H

#include "opal/proc/spawn.h"

#define ORDER_FD (SPAWN_EXTRA_FD + 1)

struct order {
    pid_t pid; /* the answer: 0 if no process was made */
    int error;
    enum spawn_step step;

    struct traits traits;
    size_t argument_count, variable_count;
    char strings[]; /* the cgroup or "", the path, the arguments, the variables */
};

/* Returns the file's descriptor; or -1, with errno. */
int order_write(const struct spawn *spawn, const struct traits *traits);

#endif
