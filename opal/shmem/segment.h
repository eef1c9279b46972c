/* Maps shared memory so that using it cannot fault later. It depends on the C library alone. */
#ifndef OPAL_SHMEM_SEGMENT_H
#define OPAL_SHMEM_SEGMENT_H

#include <stdbool.h>
#include <stddef.h>

/* Allocates whatever pages `fd` lacks, on `numa_node` unless that is negative or full. Returns 0 or
 * a negative errno value. */
int segment_map(int fd, size_t size, int numa_node, bool is_huge, void **address);

#endif
