/* Files in /dev/shm, so that its size limits them. They never have a name there, and the kernel
 * cannot seal them. */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "opal/util/files.h"
#include "orted/shmem.h"

static int create(size_t size, bool is_huge)
{
    errno = EOPNOTSUPP;
    int fd = is_huge ? -1 : open("/dev/shm", O_TMPFILE | O_EXCL | O_RDWR | O_CLOEXEC, 0600);
    if (fd >= 0 && ftruncate(fd, (off_t)size) < 0)
        fd_close(&fd);
    return fd;
}

const struct shmem_component shmem_posix_component = {
    .base = {.name = "posix", .interface_version = SHMEM_INTERFACE_VERSION, .priority = 10},
    .create = create,
};
