#include "opal/util/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <libgen.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "opal/util/alloc.h"
#include "opal/util/text.h"

char *path_join(const char *folder, const char *path)
{
    if (*path == '/')
        return xstrdup(path);
    char *joined = xmalloc(strlen(folder) + strlen(path) + 2);
    stpcpy(stpcpy(stpcpy(joined, folder), "/"), path);
    return joined;
}

char *path_of_self(void)
{
    char path[PATH_MAX];
    ssize_t length = readlink("/proc/self/exe", path, sizeof path - 1);
    path[length < 0 ? 0 : length] = '\0';
    return xstrdup(path);
}

char *path_beside_self(const char *relative)
{
    char *self = path_of_self();
    char *path = path_join(dirname(self), relative);
    free(self);
    return path;
}

int descriptor_named(const char *path)
{
    static const char *const standard[] = {"/dev/stdin", "/dev/stdout", "/dev/stderr"};
    for (int fd = 0; fd < (int)ARRAY_LEN(standard); fd++)
        if (strcmp(path, standard[fd]) == 0)
            return fd;
    uint32_t fd;
    bool is_named = text_starts_with(path, "/dev/fd/") || text_starts_with(path, "/proc/self/fd/");
    return is_named && text_to_number(strrchr(path, '/') + 1, 0, INT32_MAX, &fd) ? (int)fd : -1;
}

char *path_of_descriptor(pid_t owner, int fd)
{
    return xasprintf("/proc/%d/fd/%d", owner, fd);
}

bool folder_make(const char *path, unsigned mode)
{
    int result = mkdir(path, mode);
    if (result < 0 && errno == ENOENT && strchr(path, '/')) {
        char *copy = xstrdup(path);
        if (folder_make(dirname(copy), mode))
            result = mkdir(path, mode);
        free(copy);
    }
    if (result == 0 || errno != EEXIST)
        return result == 0;
    struct stat status;
    errno = ENOTDIR;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

void folder_list_matches(const char *folder, const char *pattern, struct strv *paths)
{
    char *whole = xmalloc(2 * strlen(folder) + strlen(pattern) + 2), *end = whole;
    for (; *folder; *end++ = *folder++)
        if (strchr("*?[\\", *folder))
            *end++ = '\\';
    stpcpy(stpcpy(end, "/"), pattern);
    glob_t found;
    bool has_any = glob(whole, 0, NULL, &found) == 0;
    for (size_t i = 0; has_any && i < found.gl_pathc; i++)
        strv_add(paths, found.gl_pathv[i]);
    globfree(&found);
    free(whole);
}

void folder_remove(int parent_fd, const char *name)
{
    if (unlinkat(parent_fd, name, AT_REMOVEDIR) == 0 || errno == ENOENT)
        return;
    const int flags = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;
    int fd = openat(parent_fd, name, flags);
    if (fd < 0 && errno == EACCES && fchmodat(parent_fd, name, 0700, AT_SYMLINK_NOFOLLOW) == 0)
        fd = openat(parent_fd, name, flags);
    if (fd < 0)
        return;
    fchmod(fd, 0700);
    DIR *folder = must_have(fdopendir(fd));
    for (const struct dirent *entry; (entry = readdir(folder));) {
        bool is_dots = strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0;
        if (!is_dots && unlinkat(fd, entry->d_name, 0) < 0)
            folder_remove(fd, entry->d_name);
    }
    closedir(folder);
    unlinkat(parent_fd, name, AT_REMOVEDIR);
}

bool fd_write_all(int fd, const void *data, size_t size)
{
    const char *next = data;
    while (size > 0) {
        ssize_t written = write(fd, next, size);
        if (written >= 0) {
            next += written;
            size -= (size_t)written;
        } else if (errno == EAGAIN) {
            poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1);
        } else if (errno != EINTR) {
            return false;
        }
    }
    return true;
}

void fd_close(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

bool fd_can_open(size_t count)
{
    int *fds = xcalloc(count, sizeof *fds);
    size_t opened = 0;
    while (opened < count && (fds[opened] = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)) >= 0)
        opened++;
    for (size_t i = 0; i < opened; i++)
        close(fds[i]);
    free(fds);
    errno = EMFILE;
    return opened == count;
}

void fd_table_grow(size_t count)
{
    int fd = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, (int)MIN(count, (size_t)getdtablesize()) - 1);
    fd_close(&fd);
}
