/* The `shmem` framework: what backs a segment? */
#ifndef ORTED_SHMEM_H
#define ORTED_SHMEM_H

#include <stddef.h>

#include "opal/mca/component.h"

#define SHMEM_INTERFACE_VERSION 1

struct shmem_component {
    struct component base;
    /* A close-on-exec descriptor of zeroes that has no name in any folder, and no pages yet; or -1,
     * with errno. Its size is `size`, or for huge pages the next multiple of theirs. */
    int (*create)(size_t size, bool is_huge);
};

#endif
