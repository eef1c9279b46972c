#include "opal/proc/cgroup.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "opal/proc/procfs.h"
#include "opal/util/files.h"

#define REMOVAL_ATTEMPTS 200
#define REMOVAL_PAUSE_US 10000

static bool is_version_2(const char *folder)
{
    struct statfs status;
    return statfs(folder, &status) == 0 && status.f_type == CGROUP2_SUPER_MAGIC;
}

char *cgroup_folder_of(pid_t pid, const char *controller)
{
    char *text = procfs_read("/proc/%d/cgroup", pid);
    char *key = xasprintf(":%s:/", controller);
    const char *line = text ? strstr(text, key) : NULL;
    char *folder = NULL;
    if (line) {
        const char *path = line + strlen(key);
        const char *mount = *controller || is_version_2(CGROUP_MOUNT) ? controller : "unified";
        int length = (int)strcspn(path, "\n");
        folder = xasprintf(CGROUP_MOUNT "%s%s%s%.*s", *mount ? "/" : "", mount, length ? "/" : "",
                           length, path);
    }
    free(key);
    free(text);
    return folder;
}

/* Not by nftw, which would look at each of a group's many files. Takes over `fd`. */
static void remove_groups_in(int fd)
{
    DIR *folder = fd < 0 ? NULL : must_have(fdopendir(fd));
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        const char *name = entry->d_name;
        if (entry->d_type != DT_DIR || strcmp(name, ".") == 0 || strcmp(name, "..") == 0 ||
            unlinkat(fd, name, AT_REMOVEDIR) == 0)
            continue;
        remove_groups_in(openat(fd, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC));
        unlinkat(fd, name, AT_REMOVEDIR);
    }
    if (folder)
        closedir(folder);
}

static void kill_members(const char *folder)
{
    char *path = path_join(folder, "cgroup.kill");
    int fd = open(path, O_WRONLY | O_CLOEXEC);
    if (fd >= 0)
        fd_write_all(fd, "1", 1);
    fd_close(&fd);
    free(path);
}

void cgroup_remove(const char *folder)
{
    if (!is_version_2(folder))
        return;
    for (int i = 0; i < REMOVAL_ATTEMPTS && rmdir(folder) < 0 && errno == EBUSY; i++) {
        if (i > 0) {
            kill_members(folder);
            usleep(REMOVAL_PAUSE_US);
        }
        remove_groups_in(open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    }
}
