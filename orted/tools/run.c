#include "orted/tools/run.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/wait.h>
#include <unistd.h>

#include "opal/event/loop.h"
#include "opal/net/fdpass.h"
#include "opal/proc/reap.h"
#include "opal/proc/signals.h"
#include "opal/util/log.h"
#include "orted/job/settings.h"
#include "orted/odls/rendezvous.h"
#include "orted/proto/message.h"
#include "orted/tools/private_root.h"
#include "orted/tools/status_line.h"
#include "orted/tools/stdin_copy.h"

#define STILL_RUNNING (-1)
#define BACKLOG_SECONDS 0.5

struct client {
    const char *dvm; /* NULL: it has a root of its own */
    struct private_root root;
    struct link *link;
    struct watch *give_up; /* on a DVM that has not taken the job, once we are told to end */
    int stdin_copy;
    int status;          /* the job's */
    int guardian_status; /* as from waitpid */
    char *link_trouble;
    int terminal_signal;
    bool was_heard, tries_again, was_told_to_end;
};

static const struct {
    int signal;
    bool ends_job;
} forwarded[] = {
    {SIGINT, true},   {SIGTERM, true},  {SIGHUP, true},   {SIGQUIT, true},  {SIGUSR1, false},
    {SIGUSR2, false}, {SIGALRM, false}, {SIGXCPU, false}, {SIGTSTP, false},
};

void run_default_action(int signal)
{
    sigset_t one = SIGNALS(signal);
    raise(signal);
    sigprocmask(SIG_UNBLOCK, &one, NULL);
    sigprocmask(SIG_BLOCK, &one, NULL);
}

static void forward(const struct client *client, struct msg_signal request)
{
    if (client->link)
        message_send(client->link, MSG_INTERRUPT, &request);
}

static void on_signal(void *arg, const struct signalfd_siginfo *info)
{
    struct client *client = arg;
    int signal = (int)info->ssi_signo;
    bool from_terminal =
        info->ssi_code == SI_KERNEL && signal != SIGHUP && signal != SIGXCPU && signal != SIGALRM;
    if (signal == SIGCHLD)
        reap_children();
    for (size_t i = 0; i < ARRAY_LEN(forwarded); i++) {
        if (forwarded[i].signal != signal)
            continue;
        client->was_told_to_end |= forwarded[i].ends_job;
        forward(client, (struct msg_signal){0, signal, from_terminal, forwarded[i].ends_job});
    }
    if (client->dvm && !client->was_heard && client->was_told_to_end) {
        client->status = 128 + signal;
        watch_after(client->give_up, BACKLOG_SECONDS);
    }
    if (signal == SIGINT && from_terminal)
        client->terminal_signal = signal;
    if (signal == SIGTSTP) {
        run_default_action(SIGTSTP);
        forward(client, (struct msg_signal){.signal = SIGCONT});
    }
}

static void catch_signals(struct client *client)
{
    sigset_t signals = SIGNALS(SIGCHLD, SIGPIPE);
    for (size_t i = 0; i < ARRAY_LEN(forwarded); i++)
        sigaddset(&signals, forwarded[i].signal);
    struct sigaction hang_up;
    if (sigaction(SIGHUP, NULL, &hang_up) == 0 && hang_up.sa_handler == SIG_IGN)
        sigdelset(&signals, SIGHUP); /* under nohup */
    signal(SIGCHLD, SIG_DFL);
    loop_catch_signals(&signals, on_signal, client);
}

static void on_message(void *arg, const struct envelope *envelope, union message *message)
{
    struct client *client = arg;
    struct error err;
    if (envelope->type == MSG_PROGRESS) {
        status_line_show(message->status.text);
    } else if (envelope->type == MSG_NOTE) {
        log_error("%s", message->status.text);
    } else if (envelope->type == MSG_STDIN_WANTED) {
        if (!stdin_copy_start(client->stdin_copy, &err))
            link_fail(client->link, err.text);
    } else if (envelope->type == MSG_START_FROM_ROOT) {
        client->tries_again = true;
    } else if (envelope->type == MSG_DONE) {
        status_line_show(NULL);
        client->status = message->status.status;
        if (message->status.text && !client->tries_again)
            log_error("%s", message->status.text);
        if (client->dvm)
            loop_stop();
    }
}

static void on_frame(void *arg, const uint8_t *data, size_t size)
{
    struct client *client = arg;
    if (client->dvm && !client->was_heard)
        link_keep_alive(client->link, setting_seconds("link_timeout"), true);
    client->was_heard = true;
    message_receive(client->link, data, size, on_message, client);
}

static void stop_if_all_gone(const struct client *client)
{
    if (!client->link && (client->dvm || client->guardian_status != STILL_RUNNING))
        loop_stop();
}

/* Closing the link is also what makes the guardian end a daemon that has fallen silent. */
static void on_closed(void *arg, const char *reason)
{
    struct client *client = arg;
    link_destroy(client->link);
    client->link = NULL;
    client->link_trouble = strcmp(reason, LINK_CLOSED) == 0 ? NULL : xstrdup(reason);
    stop_if_all_gone(client);
}

static void on_guardian_exit(void *arg, int status)
{
    struct client *client = arg;
    client->guardian_status = status;
    stop_if_all_gone(client);
}

static int reach_root(struct client *client, struct error *err)
{
    if (client->dvm)
        return rendezvous_connect(client->dvm, err);
    if (!private_root_start(&client->root, false, err))
        return -1;
    reap_watch(client->root.guardian, on_guardian_exit, client);
    return client->root.socket;
}

static bool submit(struct client *client, struct msg_submit *job, struct error *err)
{
    static const struct link_handlers handlers = {on_frame, on_closed};
    int copy[2];
    if (pipe2(copy, O_CLOEXEC) < 0)
        return error_errno(err, "cannot create a pipe");
    int socket = reach_root(client, err);
    if (socket < 0)
        return false;
    /* If this fails the daemon has gone, and the link will say so. */
    fdpass_send(socket, (int[]){STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO, copy[0]}, CLIENT_FDS);
    close(copy[0]);
    client->stdin_copy = copy[1];

    client->link = link_create(&(struct stream){.in_fd = socket, .out_fd = socket},
                               MESSAGE_PROTOCOL, &handlers, client);
    /* A full DVM leaves us in its backlog, unanswered, for as long as it takes. */
    link_keep_alive(client->link, setting_seconds("link_timeout"), !client->dvm);
    param_export(&job->settings);
    message_send(client->link, MSG_SUBMIT, job);
    return true;
}

static int report_lost_root(struct client *client)
{
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    int code = status_to_code(client->guardian_status);
    status_line_show(NULL);
    if (client->dvm)
        log_error("lost the DVM %s: %s", client->dvm,
                  client->link_trouble ? client->link_trouble : "its daemon has gone");
    else if (client->link_trouble)
        log_error("lost the daemon on %s: %s", host, client->link_trouble);
    else if (code > 128)
        log_error("lost the daemon on %s: it was killed by %s", host, signal_name(code - 128).text);
    else if (code != EXIT_RUNTIME) /* else it has said why */
        log_error("lost the daemon on %s: it exited with %d", host, code);
    return EXIT_RUNTIME;
}

static void on_give_up(void *arg)
{
    const struct client *client = arg;
    if (!client->was_heard)
        loop_stop();
}

static bool run(struct client *client, struct msg_submit *job, struct error *err)
{
    *client = (struct client){
        .dvm = setting_text("dvm"), .status = STILL_RUNNING, .guardian_status = STILL_RUNNING};
    if (client->dvm)
        client->give_up = watch_timer(on_give_up, client);
    if (!submit(client, job, err))
        return false;
    loop_run();
    if (!client->dvm)
        private_root_finish(&client->root, client->guardian_status);
    return true;
}

/* Hosts often cannot log in to each other, though this one can log in to all. */
static bool run_from_root(struct client *client, struct msg_submit *job, double started,
                          struct error *err)
{
    param_set("no_tree_spawn", "yes", PARAM_COMMAND_LINE, NULL, NULL);
    strv_clear(&job->settings);
    close(client->stdin_copy);
    if (job->spec.timeout > 0)
        job->spec.timeout = MAX(job->spec.timeout - (loop_now() - started), 0.001);
    return run(client, job, err);
}

int run_job(const struct job_spec *spec)
{
    static struct client client;
    static struct msg_submit job;
    struct error err;
    double started = loop_now();
    job.spec = *spec;
    catch_signals(&client);
    bool ok = run(&client, &job, &err);
    if (ok && client.tries_again && !client.was_told_to_end)
        ok = run_from_root(&client, &job, started, &err);
    if (!ok) {
        log_error("%s", err.text);
        return EXIT_RUNTIME;
    }
    if (client.status == STILL_RUNNING)
        return report_lost_root(&client);
    /* A shell stops its script only if the command died of the Ctrl-C. */
    if (client.terminal_signal && client.status == 128 + client.terminal_signal)
        run_default_action(client.terminal_signal);
    return client.status;
}
