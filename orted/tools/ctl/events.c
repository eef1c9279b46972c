/* ortectl events: the root writes to our stdout itself, so this only holds the link open. */
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "opal/util/files.h"
#include "orted/job/settings.h"
#include "orted/odls/rendezvous.h"
#include "orted/tools/control.h"
#include "orted/tools/ctl/commands.h"
#include "orted/tools/ctl/roots.h"

static int connect_to_best(const struct roots *roots, struct error *err)
{
    const struct known_root *last = NULL;
    size_t count = 0, dvms = 0;
    for (const struct known_root *root = roots->each; root; root = root->next) {
        last = root;
        count++;
        dvms += root->census.dvm != NULL;
    }
    if (dvms > 0)
        return rendezvous_connect(NULL, err);
    if (count > 1)
        error_set(err, "%zu jobs are running; choose one with --pid, as ortectl ps shows", count);
    else
        error_set(err, "no DVM or job of yours runs on this host");
    return count == 1 ? rendezvous_open(last->path) : -1;
}

static int connect_unprompted(struct error *err)
{
    struct roots roots;
    bool ok = roots_ask(&roots, 0, &(struct msg_ask){0}, err);
    int socket = ok ? connect_to_best(&roots, err) : -1;
    roots_clear(&roots);
    return socket;
}

static void leave(void *arg)
{
    *(bool *)arg = true;
    loop_stop();
}

static void on_interrupt(void *arg, const struct signalfd_siginfo *info)
{
    leave(arg);
}

/* The writing end of a pipe is "readable" only when its reader has gone. */
static bool is_stdout_a_pipe(void)
{
    struct stat status;
    return fstat(STDOUT_FILENO, &status) == 0 && S_ISFIFO(status.st_mode) &&
           (fcntl(STDOUT_FILENO, F_GETFL) & O_ACCMODE) == O_WRONLY;
}

static bool has_reader_gone(void)
{
    return poll(&(struct pollfd){.fd = STDOUT_FILENO}, 1, 0) > 0;
}

bool command_events(const struct invocation *call, struct error *err)
{
    static bool has_left;
    uint32_t job = 0;
    int socket = call->pid || setting_text("dvm") ? roots_connect(call->pid, &job, err)
                                                  : connect_unprompted(err);
    if (socket < 0)
        return false;
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    loop_catch_signals(&signals, on_interrupt, &has_left);
    struct watch *reader = watch_readable(STDOUT_FILENO, leave, &has_left);
    watch_enable(reader, is_stdout_a_pipe());
    bool ok = control_watch(socket, job, err);
    watch_destroy(reader);
    fd_close(&socket);
    return ok || has_left || has_reader_gone();
}
