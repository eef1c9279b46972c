#include "orted/dvm/guardian.h"

#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "opal/proc/reap.h"
#include "opal/proc/signals.h"
#include "opal/util/log.h"

/* Longer than a daemon waits for its children to stop. */
#define PATIENCE_AFTER_HANG_UP_MS 8000
#define FIRST_PATIENCE_MS 20000
#define BEAT_MS 100

static atomic_int *patience_ms; /* with a frozen daemon, which shares this memory */

struct ward {
    pid_t pid;
    int status;
    bool has_ended, is_stopped;
    int stopped_ms; /* in beats, since we may have been stopped with it */
};

static void collect(struct ward *daemon)
{
    int status;
    for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG | WUNTRACED | WCONTINUED)) > 0;) {
        if (pid != daemon->pid)
            continue;
        daemon->status = status;
        daemon->is_stopped = WIFSTOPPED(status);
        daemon->stopped_ms = 0;
        daemon->has_ended = WIFEXITED(status) || WIFSIGNALED(status);
    }
}

/* Whoever started us closes our stdin when it is done with the daemon. One that is frozen or
 * stuck would not notice. */
static void wait_for(struct ward *daemon, const sigset_t *signals, int tether)
{
    struct pollfd fds[] = {{signalfd(-1, signals, 0), POLLIN, 0}, {tether, POLLRDHUP, 0}};
    bool hung_up = false;
    while (!daemon->has_ended) {
        int beat = daemon->is_stopped ? BEAT_MS : -1;
        int ready = poll(fds, hung_up ? 1 : 2, hung_up ? PATIENCE_AFTER_HANG_UP_MS : beat);
        daemon->stopped_ms += ready == 0 ? BEAT_MS : 0;
        hung_up = hung_up || fds[1].revents;
        struct signalfd_siginfo info;
        if (ready > 0 && fds[0].revents && read(fds[0].fd, &info, sizeof info) == sizeof info &&
            info.ssi_signo != SIGCHLD)
            kill(daemon->pid, (int)info.ssi_signo);
        collect(daemon);
        bool is_given_up =
            hung_up ? ready == 0 || daemon->is_stopped : daemon->stopped_ms > *patience_ms;
        if (!daemon->has_ended && is_given_up)
            kill(daemon->pid, SIGKILL);
    }
}

static void share_patience(void)
{
    void *page =
        mmap(NULL, sizeof *patience_ms, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    patience_ms = must_have(page == MAP_FAILED ? NULL : page);
    *patience_ms = FIRST_PATIENCE_MS;
}

void guardian_set_link_timeout(double seconds)
{
    *patience_ms = (int)MIN(seconds * 1500, 1e9);
}

void guardian_clean_up(struct session *session)
{
    bool had_strays = reap_kill_descendants(&(struct idset){0});
    session_remove(session);
    if (had_strays) /* they may have been daemons of this host */
        session_sweep_stale();
}

pid_t guardian_start(struct session *session, enum daemon_role role)
{
    sigset_t signals = SIGNALS(SIGCHLD, SIGTERM, SIGINT, SIGHUP);

    share_patience();
    pid_t guardian = getpid();
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    struct ward daemon = {.pid = fork()};
    if (daemon.pid < 0)
        return -1;
    if (daemon.pid == 0) {
        prctl(PR_SET_CHILD_SUBREAPER, 1);
        prctl(PR_SET_PDEATHSIG, SIGTERM);
        return guardian;
    }
    prctl(PR_SET_NAME, "job-guardian"); /* so that `pkill orted` leaves it to clean up */
    if (role != ROLE_SIMULATED)
        session_sweep_stale();
    wait_for(&daemon, &signals, role == ROLE_DETACHED ? -1 : STDIN_FILENO);
    guardian_clean_up(session);
    if (WIFSIGNALED(daemon.status) && role != ROLE_ROOT) /* prun reads the status */
        log_error("the daemon (pid %d) %s", daemon.pid, status_describe(daemon.status).text);
    _exit(status_to_code(daemon.status));
}
