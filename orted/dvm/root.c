#include "orted/dvm/root.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <unistd.h>

#include "opal/event/loop.h"
#include "opal/net/fdpass.h"
#include "opal/util/files.h"
#include "opal/util/log.h"
#include "opal/util/textfile.h"
#include "orted/dvm/planner.h"
#include "orted/dvm/preview.h"
#include "orted/dvm/progress.h"
#include "orted/dvm/root_job.h"
#include "orted/iof/outlet.h"
#include "orted/job/settings.h"

#define FIRST_JOB 1

struct root {
    struct daemon *daemon;
    struct link *client;
    int fds[CLIENT_FDS];
    struct planner planner;
    struct preview *preview;
    struct root_job *job;
    struct progress *progress;
    struct idset lost;
};

static void on_job_done(void *arg, int status, const char *text)
{
    struct root *root = arg;
    message_send(root->client, MSG_DONE, &(struct msg_status){FIRST_JOB, status, (char *)text});
    daemon_stop(root->daemon);
}

static void launch(struct root *root)
{
    struct job_plan plan;
    planner_make_plan(&root->planner, root->daemon, FIRST_JOB, &plan);
    plan.stdio = outlet_inspect(&root->fds[CLIENT_STDOUT]);
    plan.stdio.can_answer = lseek(root->fds[CLIENT_STDIN], 0, SEEK_CUR) < 0;
    if (root_job_launch(root->job, &plan, root->fds))
        message_send(root->client, MSG_STDIN_WANTED, &(struct msg_status){.job = FIRST_JOB});
}

static void on_previewed(void *arg, int error)
{
    struct root *root = arg;
    preview_destroy(root->preview);
    root->preview = NULL;
    struct error err;
    error_set(&err, "cannot write the placement: %s", strerror(error));
    if (error == EPIPE)
        root_job_fail(root->job, 128 + SIGPIPE, NULL);
    else if (error)
        root_job_fail(root->job, EXIT_RUNTIME, err.text);
    else if (setting_flag("dry_run"))
        root_job_skip(root->job);
    else if (root_job_is_waiting(root->job))
        launch(root);
}

static bool show_placement(struct root *root, struct error *err)
{
    int fd = root->fds[setting_flag("dry_run") ? CLIENT_STDOUT : CLIENT_STDERR];
    root->preview =
        preview_start(&root->planner.atlas, setting_flag("json"), fd, on_previewed, root, err);
    return root->preview != NULL;
}

void root_on_ready(struct root *root)
{
    struct error err;
    progress_destroy(root->progress);
    root->progress = NULL;
    if (!root_job_is_waiting(root->job))
        return;
    if (!planner_finish(&root->planner, root->daemon->survey, &err) ||
        (root->planner.is_shown && !show_placement(root, &err)))
        root_job_fail(root->job, EXIT_RUNTIME, err.text);
    else if (!root->preview)
        launch(root);
}

static bool start_tree(struct root *root, struct job_spec *spec, struct error *err)
{
    struct daemon *daemon = root->daemon;
    struct wiring *wiring = &daemon->wiring;
    struct msg_welcome roster = {.daemon = ROOT_DAEMON, .fanout = setting_number("fanout")};
    if (!planner_begin(&root->planner, spec, &roster, err))
        return false;
    bool is_alone = roster.host_count == 1 && !setting_text("plm") && !setting_text("oob");
    if (!is_alone && !frameworks_wiring(wiring, err)) {
        message_free(MSG_WELCOME, &roster);
        return false;
    }
    /* A channel leads only to the daemon that started it. */
    if (wiring->root_starts_all && !wiring->oob->listen)
        roster.fanout = (uint32_t)roster.host_count;
    getentropy(daemon->key, sizeof daemon->key);
    root->progress = progress_create(daemon, root->client);
    daemon_start(daemon, &roster, NULL);
    return true;
}

static void on_submit(struct root *root, struct msg_submit *submit)
{
    struct error err;
    frameworks_configure(&submit->settings);
    link_keep_alive(root->client, setting_seconds("link_timeout"), false);
    root->job = root_job_create(root->daemon, &submit->spec, on_job_done, root);
    if (!start_tree(root, &submit->spec, &err))
        root_job_fail(root->job, EXIT_RUNTIME, err.text);
}

void root_on_message(struct root *root, const struct envelope *envelope, union message *message)
{
    if (root->daemon->is_stopping)
        return;
    if (envelope->type == MSG_SUBMIT && !root->job)
        on_submit(root, &message->submit);
    else if (envelope->type == MSG_INTERRUPT && root->job)
        root_job_interrupt(root->job, &message->signal);
    else if (envelope->type == MSG_STEP_SIGNAL)
        root_job_on_step_signal(root->job, message->signal.signal);
    else if (envelope->type == MSG_FAILED)
        root_job_fail(root->job, message->status.status, message->status.text);
    else if (envelope->type == MSG_WAITING && root->progress)
        progress_note(root->progress, &message->waiting);
}

bool root_on_lost(struct root *root, const struct msg_lost *lost)
{
    IDSET_FOREACH (&root->lost, top) {
        if (shape_is_within(root->daemon->tree->shape, lost->daemon, top))
            return false;
    }
    idset_add(&root->lost, lost->daemon);
    if (lost->root_might_start_it && root_job_is_waiting(root->job))
        message_send(root->client, MSG_START_FROM_ROOT, &(struct msg_status){.text = lost->text});
    root_job_on_lost(root->job, lost);
    return true;
}

void root_on_stop(struct root *root)
{
    progress_destroy(root->progress);
    root->progress = NULL;
    preview_destroy(root->preview);
    root->preview = NULL;
    root_job_destroy(root->job);
    root->job = NULL;
    for (int i = 0; i < CLIENT_FDS; i++)
        fd_close(&root->fds[i]);
}

static void on_client_message(void *arg, const struct envelope *envelope, union message *message)
{
    root_on_message(arg, envelope, message);
}

static void on_client_frame(void *arg, const uint8_t *data, size_t size)
{
    struct root *root = arg;
    message_receive(root->client, data, size, on_client_message, root);
}

static void on_client_gone(void *arg, const char *reason)
{
    struct root *root = arg;
    if (strcmp(reason, LINK_CLOSED) != 0)
        log_error("the daemon cannot talk to prun: %s", reason);
    root->daemon->exit_status = EXIT_RUNTIME;
    daemon_stop(root->daemon);
}

static void print_usage(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    struct timeval cpu;
    timeradd(&usage.ru_utime, &usage.ru_stime, &cpu);
    struct link_traffic traffic = link_total_traffic();
    log_error("root used cpu=%ld.%03ld max_rss=%ld sent=%" PRIu64 " received=%" PRIu64, cpu.tv_sec,
              cpu.tv_usec / 1000, usage.ru_maxrss * 1024, traffic.sent, traffic.received);
}

void root_serve(struct daemon *daemon)
{
    static const struct link_handlers handlers = {on_client_frame, on_client_gone};
    struct root root = {.daemon = daemon};
    if (!fdpass_receive(STDIN_FILENO, root.fds, CLIENT_FDS)) {
        log_error("the daemon got no descriptors from prun: %s", strerror(errno));
        daemon->exit_status = EXIT_RUNTIME;
        return;
    }
    struct ucred client;
    if (getsockopt(STDIN_FILENO, SOL_SOCKET, SO_PEERCRED, &client, &(socklen_t){sizeof client}) ==
        0)
        textfile_borrow_descriptors(client.pid);
    int fd = dup(STDIN_FILENO);
    root.client = link_create(&(struct stream){.in_fd = fd, .out_fd = fd}, MESSAGE_PROTOCOL,
                              &handlers, &root);
    daemon->root = &root;
    loop_run();
    daemon->root = NULL;
    if (setting_flag("timing"))
        print_usage();
    link_destroy(root.client);
    planner_clear(&root.planner);
    idset_clear(&root.lost);
}
