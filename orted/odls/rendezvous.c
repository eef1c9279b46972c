#include "orted/odls/rendezvous.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "opal/net/local.h"
#include "opal/util/files.h"
#include "opal/util/strv.h"
#include "orted/odls/session.h"

static unsigned long allocation(void)
{
    static const char *const names[] = {"SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID", "JOB_ID"};
    for (size_t i = 0; i < ARRAY_LEN(names); i++) {
        const char *value = getenv(names[i]);
        if (value)
            return strtoul(value, NULL, 10);
    }
    return 0;
}

bool rendezvous_has_closed(int socket)
{
    return poll(&(struct pollfd){socket, POLLRDHUP, 0}, 1, 0) > 0;
}

int rendezvous_open(const char *path)
{
    return local_connect(path, SOCK_STREAM);
}

/* Anyone can make a folder of such a name, with a socket that keeps a caller waiting for ever. */
static bool is_own_folder(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid();
}

/* Frees `file`. */
static void add_matches(char *file, struct strv *paths)
{
    char *base = session_base_folder();
    struct strv folders = {0};
    folder_list_matches(base, SESSION_NAME_PREFIX "*", &folders);
    for (size_t i = 0; i < folders.count; i++)
        if (is_own_folder(folders.items[i]))
            folder_list_matches(folders.items[i], file, paths);
    strv_clear(&folders);
    free(base);
    free(file);
}

static void list_dvms(const char *name, struct strv *paths)
{
    add_matches(xasprintf("dvm-%lu:%s", allocation(), name ? name : "*"), paths);
}

void rendezvous_list(const char *name, struct strv *paths)
{
    list_dvms(name, paths);
    if (!name)
        add_matches(xstrdup("job:*"), paths);
}

/* Adds the names of those that are alive, and returns a socket to the last. */
static int find_living(const char *name, struct strv *names)
{
    struct strv paths = {0};
    int last = -1;
    list_dvms(name, &paths);
    for (size_t i = 0; i < paths.count; i++) {
        int fd = rendezvous_open(paths.items[i]);
        if (fd < 0)
            continue;
        fd_close(&last);
        last = fd;
        strv_add(names, strrchr(paths.items[i], ':') + 1);
    }
    strv_clear(&paths);
    return last;
}

int rendezvous_listen_for_job(const char *folder, pid_t prun)
{
    char *path = xasprintf("%s/job:%d", folder, prun);
    int fd = local_listen(path, SOCK_STREAM);
    free(path);
    return fd;
}

/* It looks for a namesake only afterwards, so two that start together cannot both stay. */
int rendezvous_listen(const char *folder, const char *name, struct error *err)
{
    char *path = xasprintf("%s/dvm-%lu:%s", folder, allocation(), name);
    int fd = local_listen(path, SOCK_STREAM);
    if (fd < 0)
        error_errno(err, "cannot listen on %s", path);
    struct strv names = {0};
    int probe = find_living(name, &names);
    fd_close(&probe);
    if (fd >= 0 && names.count > 1) {
        error_set(err, "a DVM named %s is running already; stop it, or give another --dvm", name);
        fd_close(&fd);
    }
    strv_clear(&names);
    free(path);
    return fd;
}

int rendezvous_connect(const char *name, struct error *err)
{
    struct strv names = {0};
    int fd = find_living(name, &names);
    char *list = strv_join(&names, ", ");
    if (names.count == 0)
        error_set(err, "no DVM%s%s of yours runs on this host%s; ortectl start starts one",
                  name ? " named " : "", name ? name : "",
                  allocation() ? " in this allocation" : "");
    if (names.count > 1) {
        error_set(err, "several DVMs are running (%s); choose one with --dvm", list);
        fd_close(&fd);
    }
    free(list);
    strv_clear(&names);
    return fd;
}
