/* What a starter is told, and what it answers, in one file in memory.
 *
 * The kernel counts the memory that a process had before its exec towards its peak, and a child of
 * vfork had all of its parent's. A starter is a tiny program that forks processes in our place, as
 * our children. It has an empty environment and no arguments. Each order comes over its stdin, with
 * the process's descriptors after it, and it sends a byte back when the answer is there. */
#ifndef OPAL_PROC_ORDER_H
#define OPAL_PROC_ORDER_H

#include "opal/proc/become.h"

struct order {
    pid_t pid; /* 0 if no process was made */
    struct outcome outcome;

    struct traits traits;
    size_t argument_count, variable_count;
    char strings[]; /* the cgroup or "", the folder or "", the path, the arguments, the variables */
};

/* Has the spawn's starter make the process. Returns its pid, or 0 if there is none. */
pid_t order_process(const struct spawn *spawn, const struct traits *traits,
                    struct outcome *outcome);

#endif
