#include "orted/odls/session.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "opal/proc/cgroup.h"
#include "opal/util/files.h"
#include "opal/util/text.h"

#define SHM_FOLDER "/dev/shm"
#define OUTSIDE_NOTE "outside.%u"

static long long nanoseconds(struct timespec time)
{
    return time.tv_sec * 1000000000LL + time.tv_nsec;
}

char *session_base_folder(void)
{
    const char *temporary = getenv("TMPDIR");
    if (access(SHM_FOLDER, W_OK | X_OK) == 0)
        return xstrdup(SHM_FOLDER);
    char *absolute = temporary ? realpath(temporary, NULL) : NULL;
    return absolute ? absolute : xstrdup("/tmp");
}

/* Returns the descriptor that holds the lock; or -1, if it is taken, gone or not ours. */
static int lock_folder(int parent, const char *name)
{
    struct stat status;
    int fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (fd >= 0 && (flock(fd, LOCK_EX | LOCK_NB) < 0 || fstat(fd, &status) < 0 ||
                    status.st_uid != geteuid() || status.st_nlink == 0))
        fd_close(&fd);
    return fd;
}

bool session_create(struct session *session, struct error *err)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME_COARSE, &now); /* the clock of file times */
    char *base = session_base_folder();
    *session = (struct session){NULL, -1};
    /* Another daemon's sweep may take the folder before we have locked it. */
    for (int attempt = 0; attempt < 10 && session->lock < 0; attempt++) {
        free(session->path);
        session->path = xasprintf("%s/" SESSION_NAME_PREFIX "%llx.XXXXXX", base, nanoseconds(now));
        if (!mkdtemp(session->path))
            break;
        session->lock = lock_folder(AT_FDCWD, session->path);
    }
    bool ok = session->lock >= 0 || error_errno(err, "cannot create a private folder in %s", base);
    free(base);
    return ok;
}

static bool is_library_file(const char *name)
{
    static const char *const prefixes[] = {
        "mpich_shar_tmp", "mpich_shm_", "mpich_vci_",  "ucx_shm_posix_", "psm_shm.",
        "psm2_shm.",      "psm3_shm.",  "sm_segment.", "vader_segment.", "Intel_MPI_"};
    for (size_t i = 0; i < ARRAY_LEN(prefixes); i++)
        if (text_starts_with(name, prefixes[i]))
            return true;
    return false;
}

/* The kernel grants a write lease only on a file that nobody else has open or mapped. */
static void remove_if_abandoned(int parent, const char *name, long long since)
{
    struct stat status;
    int fd = openat(parent, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (fd >= 0 && fstat(fd, &status) == 0 && status.st_uid == geteuid() &&
        nanoseconds(status.st_ctim) >= since && fcntl(fd, F_SETSIG, SIGURG) == 0 &&
        fcntl(fd, F_SETLEASE, F_WRLCK) == 0)
        unlinkat(parent, name, 0);
    fd_close(&fd);
}

/* Some MPI libraries cannot be told where to put their segments, and a rank that is killed while
 * it starts leaves one behind. */
static void remove_library_files(long long since)
{
    DIR *folder = opendir(SHM_FOLDER);
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (is_library_file(entry->d_name))
            remove_if_abandoned(dirfd(folder), entry->d_name, since);
    closedir(folder);
}

bool session_note_outside(const char *folder, const char *path)
{
    static unsigned count;
    char *note = xasprintf("%s/" OUTSIDE_NOTE, folder, count);
    bool ok = symlink(path, note) == 0;
    count += ok;
    free(note);
    return ok;
}

/* A link of that name may be another daemon's, if ours could not be made. */
static void remove_outside(int folder, const char *folder_name)
{
    for (unsigned i = 0;; i++) {
        char note[32], path[PATH_MAX] = "", target[PATH_MAX] = "";
        snprintf(note, sizeof note, OUTSIDE_NOTE, i);
        if (readlinkat(folder, note, path, sizeof path - 1) < 0)
            return;
        if (readlink(path, target, sizeof target - 1) > 0 && strstr(target, folder_name))
            unlink(path);
        else if (strcmp(basename(path), folder_name) == 0)
            cgroup_remove(path);
    }
}

static void remove_locked(int parent, const char *path, int lock)
{
    remove_library_files(strtoll(basename(path) + strlen(SESSION_NAME_PREFIX), NULL, 16));
    remove_outside(lock, basename(path));
    folder_remove(parent, path);
    close(lock);
}

void session_remove(struct session *session)
{
    struct stat status;
    if (fstat(session->lock, &status) == 0 && status.st_nlink > 0)
        remove_locked(AT_FDCWD, session->path, session->lock);
    free(session->path);
    *session = (struct session){NULL, -1};
}

void session_sweep_stale(void)
{
    char *base = session_base_folder();
    DIR *folder = opendir(base);
    free(base);
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        const char *name = entry->d_name;
        int lock =
            text_starts_with(name, SESSION_NAME_PREFIX) ? lock_folder(dirfd(folder), name) : -1;
        if (lock >= 0)
            remove_locked(dirfd(folder), name, lock);
    }
    closedir(folder);
}
