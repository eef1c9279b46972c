/* Anonymous files, whose size is sealed. */
#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "opal/util/files.h"
#include "orted/shmem.h"

static int create(size_t size, bool is_huge)
{
    struct stat status = {.st_blksize = 1};
    int fd = memfd_create("orted-segment",
                          MFD_CLOEXEC | MFD_ALLOW_SEALING | (is_huge ? MFD_HUGETLB : 0));
    if (fd >= 0 && ((is_huge && fstat(fd, &status) < 0) ||
                    ftruncate(fd, roundup((off_t)size, status.st_blksize)) < 0 ||
                    fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) < 0))
        fd_close(&fd);
    return fd;
}

const struct shmem_component shmem_memfd_component = {
    .base = {.name = "memfd", .interface_version = SHMEM_INTERFACE_VERSION, .priority = 20},
    .create = create,
};
