/* How much more memory this process and its children can have before the kernel kills one. */
#ifndef OPAL_PROC_MEMORY_H
#define OPAL_PROC_MEMORY_H

#include <stdint.h>

/* The least of what the host has available, and of what each enclosing cgroup has left. */
uint64_t memory_room(void);

/* The least of the host's memory, and of each enclosing cgroup's limit. */
uint64_t memory_limit(void);

#endif
