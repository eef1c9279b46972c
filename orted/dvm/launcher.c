#include "orted/dvm/launcher.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "opal/event/loop.h"
#include "opal/proc/spawn.h"
#include "opal/util/bytebuf.h"
#include "opal/util/files.h"
#include "opal/util/log.h"

#define KEPT_BYTES 512

struct launcher {
    pid_t pid; /* 0 when it has ended */
    reap_fn *on_exit;
    void *arg;
    int errors_fd;
    struct watch *readable;
    struct bytebuf errors;
    char *summary;
};

static void read_errors(void *arg)
{
    struct launcher *launcher = arg;
    char chunk[65536];
    ssize_t got = read(launcher->errors_fd, chunk, sizeof chunk);
    if (got == 0)
        watch_enable(launcher->readable, false);
    if (got <= 0)
        return;
    if (log_is_verbose())
        fd_write_all(STDERR_FILENO, chunk, (size_t)got);
    bytebuf_add(&launcher->errors, chunk, (size_t)got);
    if (launcher->errors.size > KEPT_BYTES)
        bytebuf_drop(&launcher->errors, launcher->errors.size - KEPT_BYTES);
}

const char *launcher_errors(struct launcher *launcher)
{
    read_errors(launcher);
    *bytebuf_reserve(&launcher->errors, 1) = '\0';
    struct strv lines = {0};
    strv_split(&lines, (const char *)launcher->errors.data, "\r\n");
    free(launcher->summary);
    launcher->summary = strv_join(&lines, " / ");
    strv_clear(&lines);
    return launcher->summary;
}

static void on_exit_status(void *arg, int status)
{
    struct launcher *launcher = arg;
    launcher->pid = 0;
    launcher->on_exit(launcher->arg, status);
}

static pid_t run(const struct strv *command, int stdio, int errors)
{
    char *path = spawn_find_program(command->items[0], getenv("PATH"), ".");
    if (!path)
        return -1;
    struct spawn spawn = {.path = path,
                          .argv = command->items,
                          .env = environ,
                          .fds = {stdio, stdio, errors, -1},
                          .leaves_terminal = true};
    pid_t pid = spawn_process(&spawn, &(enum spawn_step){0});
    free(path);
    return pid;
}

struct launcher *launcher_start(const struct strv *command, reap_fn *on_exit, void *arg,
                                int *stdio_fd, struct error *err)
{
    int stdio[2] = {-1, -1};
    int errors[2] = {-1, -1};
    pid_t pid = -1;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, stdio) == 0 &&
        pipe2(errors, O_CLOEXEC) == 0)
        pid = run(command, stdio[1], errors[1]);
    if (pid < 0) {
        error_errno(err, "cannot run %s", command->items[0]);
        fd_close(&stdio[0]);
        fd_close(&errors[0]);
    }
    fd_close(&stdio[1]);
    fd_close(&errors[1]);
    if (pid < 0)
        return NULL;

    struct launcher *launcher = xmalloc(sizeof *launcher);
    *launcher = (struct launcher){.pid = pid,
                                  .on_exit = on_exit,
                                  .arg = arg,
                                  .errors_fd = errors[0],
                                  .readable = watch_readable(errors[0], read_errors, launcher)};
    fcntl(errors[0], F_SETFL, O_NONBLOCK);
    watch_enable(launcher->readable, true);
    reap_watch(pid, on_exit_status, launcher);
    *stdio_fd = stdio[0];
    return launcher;
}

bool launcher_is_running(const struct launcher *launcher)
{
    return launcher && launcher->pid;
}

void launcher_terminate(const struct launcher *launcher)
{
    if (launcher_is_running(launcher))
        kill(-launcher->pid, SIGTERM);
}

void launcher_destroy(struct launcher *launcher)
{
    if (!launcher)
        return;
    if (launcher->pid)
        reap_forget(launcher->pid);
    watch_destroy(launcher->readable);
    close(launcher->errors_fd);
    bytebuf_clear(&launcher->errors);
    free(launcher->summary);
    free(launcher);
}
