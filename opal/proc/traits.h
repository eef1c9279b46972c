/* What a new process must set up by itself, since it cannot have it from the one that forks it. */
#ifndef OPAL_PROC_TRAITS_H
#define OPAL_PROC_TRAITS_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/resource.h>
#include <sys/types.h>

#define TRAITS_MAX_LIMITS 3

/* None goes above the hard limit that the process inherits. */
struct kernel_limits {
    struct {
        int resource;
        struct rlimit value;
    } each[TRAITS_MAX_LIMITS];
    size_t count;
};

/* The members are as in struct spawn. */
struct traits {
    pid_t parent, group;
    int death_signal;
    bool stops, allows_debugger;
    struct kernel_limits limits;
};

/* It makes only system calls, so a child of vfork may call it. Sets errno on failure. */
bool traits_adopt(const struct traits *traits);

#endif
