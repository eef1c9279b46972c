#include "orted/tools/private_root.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "opal/proc/reap.h"
#include "opal/proc/spawn.h"
#include "opal/util/files.h"
#include "orted/job/settings.h"
#include "orted/odls/session.h"

/* It gets a process group of its own, so that it outlives a signal to ours, and cleans up. */
bool private_root_start(struct private_root *root, bool is_detached, struct error *err)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return error_errno(err, "cannot create a socket");
    *root = (struct private_root){.socket = ends[0]};
    reap_list_children(&root->earlier_children);
    prctl(PR_SET_CHILD_SUBREAPER, 1);

    int null =
        is_detached && !setting_flag("verbose") ? open("/dev/null", O_WRONLY | O_CLOEXEC) : -1;
    char *path = path_beside_self(DAEMON_FROM_BIN);
    struct spawn spawn = {.path = path,
                          .argv = (char *[]){path, is_detached ? "--detached" : "--root", NULL},
                          .env = environ,
                          .fds = {ends[1], ends[1], null < 0 ? STDERR_FILENO : null, -1},
                          .leaves_terminal = is_detached};
    root->guardian = spawn_process(&spawn, &(enum spawn_step){0});
    bool ok = root->guardian >= 0 || error_errno(err, "cannot start the daemon %s", path);
    close(ends[1]);
    fd_close(&null);
    if (!ok)
        fd_close(&root->socket);
    free(path);
    return ok;
}

void private_root_finish(struct private_root *root, int guardian_status)
{
    if (WIFSIGNALED(guardian_status)) {
        reap_kill_descendants(&root->earlier_children);
        session_sweep_stale();
    }
    idset_clear(&root->earlier_children);
}

bool private_root_stop(struct private_root *root)
{
    int status = 0;
    fd_close(&root->socket);
    waitpid(root->guardian, &status, 0);
    private_root_finish(root, status);
    return status == 0;
}

void open_missing_stdio(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0)
            open("/dev/null", O_RDWR);
}
