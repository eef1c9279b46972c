#include "orted/tools/stdin_copy.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "opal/proc/signals.h"
#include "opal/util/files.h"
#include "opal/util/log.h"

#define BACKGROUND_POLL_MS 100

static char buffer[256 << 10];
static int copy_fd;

/* Returns whether it is worth reading again. */
static bool wait_after_error(void)
{
    if (errno == EAGAIN)
        return poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, -1) >= 0;
    if (errno == EIO && tcgetpgrp(STDIN_FILENO) >= 0)
        return poll(NULL, 0, BACKGROUND_POLL_MS) >= 0;
    if (errno != EBADF) /* as `nohup` leaves it */
        log_error("cannot read stdin: %s", strerror(errno));
    return false;
}

static void *copy(void *arg)
{
    /* In the background a read then fails, and does not stop a job that may not want it. */
    sigset_t blocked = SIGNALS(SIGTTIN);
    pthread_sigmask(SIG_BLOCK, &blocked, NULL);
    for (ssize_t got; (got = read(STDIN_FILENO, buffer, sizeof buffer)) != 0;)
        if (got < 0 ? !wait_after_error() : !fd_write_all(copy_fd, buffer, (size_t)got))
            break;
    close(copy_fd);
    return NULL;
}

bool stdin_copy_start(int pipe_fd, struct error *err)
{
    pthread_t thread;
    copy_fd = pipe_fd;
    fcntl(copy_fd, F_SETPIPE_SZ, sizeof buffer);
    errno = pthread_create(&thread, NULL, copy, NULL);
    if (errno)
        return error_errno(err, "cannot start to forward stdin");
    pthread_detach(thread);
    return true;
}
