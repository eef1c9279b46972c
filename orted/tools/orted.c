/* The daemon. `prun` starts the root, and daemons start the others; nobody else needs to. */
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "config.h"
#include "opal/util/log.h"
#include "orted/dvm/guardian.h"
#include "orted/dvm/join.h"
#include "orted/dvm/root.h"

/* Ranks inherit what is ignored, which only `nohup` means them to. Nothing but SIGKILL and a crash
 * may end a daemon before it has cleaned up, and a scheduler signals every process of a job. */
static void take_control_of_signals(void)
{
    for (int number = 1; number < SIGRTMIN; number++)
        if (number != SIGHUP)
            signal(number, SIG_DFL);
    static const int crashes[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT};
    sigset_t blocked;
    sigfillset(&blocked);
    for (size_t i = 0; i < ARRAY_LEN(crashes); i++)
        sigdelset(&blocked, crashes[i]);
    sigprocmask(SIG_SETMASK, &blocked, NULL);
}

static int serve(enum daemon_role role)
{
    static struct session session;
    struct error err;
    log_set_prefix(role == ROLE_ROOT ? "prun" : "orted");
    take_control_of_signals();
    umask(umask(0) & 077); /* we must be able to use our own files */
    syscall(SYS_close_range, STDERR_FILENO + 1, ~0U, 0);
    if (!session_create(&session, &err)) {
        log_error("%s", err.text);
        return EXIT_RUNTIME;
    }
    pid_t guardian = guardian_start(&session, role);
    if (guardian < 0) {
        log_error("cannot start the daemon: %s", strerror(errno));
        session_remove(&session);
        return EXIT_RUNTIME;
    }
    struct daemon daemon;
    daemon_init(&daemon, session.path, guardian);
    if (role == ROLE_ROOT || role == ROLE_DETACHED)
        root_serve(&daemon, role == ROLE_DETACHED);
    else
        join_and_serve(&daemon);
    daemon_clear(&daemon);
    guardian_clean_up(&session);
    return daemon.exit_status;
}

int main(int argc, char **argv)
{
    static const char *const roles[] = {[ROLE_ROOT] = "--root",
                                        [ROLE_DETACHED] = "--detached",
                                        [ROLE_CHILD] = "--child",
                                        [ROLE_SIMULATED] = "--simulated"};
    const char *option = argc == 2 ? argv[1] : "";
    for (enum daemon_role role = ROLE_ROOT; role < ARRAY_LEN(roles); role++)
        if (strcmp(option, roles[role]) == 0)
            return serve(role);
    if (strcmp(option, "--version") == 0) {
        puts("orted " PACKAGE_VERSION " (" MESSAGE_PROTOCOL ")");
        return EXIT_SUCCESS;
    }
    log_error("this daemon is started by prun or ortectl; see prun --help");
    return EXIT_RUNTIME;
}
