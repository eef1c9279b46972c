#include "opal/shmem/segment.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/mempolicy.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "opal/proc/numa.h"

#define BLOCK_SIZE 512
#define STEP ((off_t)2 << 20) /* a signal undoes a whole call, and a profiler sends many */

/* A strict binding would have the kernel kill someone when that node is full. */
static bool prefer_node(void *address, size_t size, int node)
{
    return syscall(SYS_mbind, address, size, MPOL_PREFERRED, numa_mask_of(node).words,
                   NUMA_MASK_BITS, 0) == 0;
}

static bool allocate(int fd, off_t size)
{
    struct stat status;
    if (size > STEP && fstat(fd, &status) == 0 && status.st_blocks * BLOCK_SIZE >= size)
        return true;
    for (off_t at = 0; at < size; at += STEP)
        if (TEMP_FAILURE_RETRY(fallocate(fd, 0, at, size - at < STEP ? size - at : STEP)) < 0)
            return false;
    return true;
}

/* Huge pages are reserved by the mapping itself, and heed its policy only when they are touched. */
int segment_map(int fd, size_t size, int numa_node, bool is_huge, void **address)
{
    char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (memory == MAP_FAILED)
        return -errno;
    if ((numa_node >= 0 && !prefer_node(memory, size, numa_node)) ||
        (!is_huge && !allocate(fd, (off_t)size))) {
        int error = errno == ENOSPC ? ENOMEM : errno;
        munmap(memory, size);
        return -error;
    }
    *address = memory;
    return 0;
}
