#include "orted/dvm/root.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <unistd.h>
#include <utlist.h>

#include "opal/event/loop.h"
#include "opal/util/files.h"
#include "opal/util/log.h"
#include "opal/util/secret.h"
#include "opal/util/textfile.h"
#include "orted/dvm/family.h"
#include "orted/dvm/inspector.h"
#include "orted/dvm/progress.h"
#include "orted/dvm/watchers.h"
#include "orted/job/settings.h"
#include "orted/odls/rendezvous.h"
#include "orted/pmi/host.h"

#define PIPE_PATIENCE_MS 2000 /* all jobs wait while the root reads a file for one */
#define STOPPER_PATIENCE 0.1  /* the least that it can have, while the jobs get their grace time */

/* Until the tree is up, there is only the starter to tell. */
static void fail_start(struct root *root, const char *text)
{
    if (!root->is_dvm) {
        root_job_fail(root->queue.jobs->job, EXIT_RUNTIME, text);
        return;
    }
    intake_answer(root->starter ? root->starter->link : NULL, EXIT_RUNTIME, text);
    daemon_stop(root->daemon);
}

static void open_dvm(struct root *root)
{
    struct error err;
    if (!cluster_learn_hardware(&root->cluster, root->daemon->survey, &err)) {
        fail_start(root, err.text);
        return;
    }
    ledger_init(&root->queue.ledger, &root->cluster);
    textfile_limit_wait(PIPE_PATIENCE_MS);
    root->is_ready = root->queue.is_open = true;
    clients_accept_from(&root->clients, root->door);
    root->door = -1;
    host_invite_tools(getpid());
    monitor_review(&root->monitor);
    intake_answer(root->starter->link, EXIT_SUCCESS, NULL);
}

/* A job runs all the same if tools cannot reach it. */
static void open_only_job(struct root *root, struct submission *only)
{
    int door = rendezvous_listen_for_job(root->daemon->folder, only->submitter);
    if (door >= 0)
        clients_accept_from(&root->clients, door);
    host_invite_tools(only->submitter);
    submission_go(only);
}

void root_on_ready(struct root *root)
{
    struct submission *only = root->queue.jobs;
    struct error err;
    progress_destroy(root->progress);
    root->progress = NULL;
    if (root->daemon->is_stopping)
        return;
    if (root->is_dvm)
        open_dvm(root);
    else if (root_job_is_waiting(only->job) &&
             !planner_finish(&only->planner, root->daemon->survey, &err))
        fail_start(root, err.text);
    else if (root_job_is_waiting(only->job))
        open_only_job(root, only);
}

static bool start_tree(struct root *root, struct msg_welcome *roster, uint64_t cargo,
                       struct error *err)
{
    struct daemon *daemon = root->daemon;
    struct wiring *wiring = &daemon->wiring;
    bool is_alone = roster->host_count == 1 && !setting_text("plm") && !setting_text("oob");
    if (!is_alone && !frameworks_wiring(wiring, cargo, err)) {
        message_free(MSG_WELCOME, roster);
        return false;
    }
    /* A channel leads only to the daemon that started it. */
    roster->fanout = wiring->root_starts_all && !wiring->oob->listen ? (uint32_t)roster->host_count
                                                                     : setting_number("fanout");
    secret_fill(daemon->key, sizeof daemon->key);
    root->progress = progress_create(daemon, root->starter->link);
    daemon_start(daemon, roster, NULL);
    return true;
}

static void on_start(struct root *root, const struct msg_submit *request)
{
    struct msg_welcome roster = {.daemon = ROOT_DAEMON, .survey = SURVEY_DEVICES};
    struct error err;
    root->is_dvm = true;
    frameworks_configure(&request->settings);
    textfile_borrow_descriptors(root->starter->pid);
    root->name = param_get("dvm", DEFAULT_DVM);
    root->door = rendezvous_listen(root->daemon->folder, root->name, &err);
    bool ok = root->door >= 0 && watchers_add_own(root, &request->settings, &err) &&
              cluster_find(&root->cluster, &(struct hostlist){0}, &err);
    if (ok)
        hosts_number(&root->cluster.hosts, NULL, &roster);
    if (!ok || !start_tree(root, &roster, 0, &err))
        fail_start(root, err.text);
}

static void on_only_job(struct root *root, struct msg_submit *submit)
{
    struct msg_welcome roster = {.daemon = ROOT_DAEMON};
    struct error err;
    uint64_t cargo = job_spec_shared_bytes(&submit->spec);
    frameworks_configure(&submit->settings);
    struct submission *only = intake_add(root, root->starter, submit);
    root_job_start_clock(only->job);
    if (root_job_is_waiting(only->job) && !(planner_choose_daemons(&only->planner, &roster, &err) &&
                                            start_tree(root, &roster, cargo, &err)))
        fail_start(root, err.text);
}

/* The files that the job names are read now, from its submitter's folder. */
static void on_dvm_job(struct root *root, struct client *client, struct msg_submit *submit)
{
    struct error err;
    if (root->winds_down) {
        intake_answer(client->link, EXIT_RUNTIME, "the DVM is stopping");
    } else if (submit->spec.folder && chdir(submit->spec.folder) < 0) {
        error_errno(&err, "the DVM cannot enter %s", submit->spec.folder);
        intake_answer(client->link, EXIT_RUNTIME, err.text);
    } else {
        message_send(client->link, MSG_PROGRESS, &(struct msg_status){0}); /* it has been taken */
        struct submission *submission = intake_add(root, client, submit);
        if (root->trouble)
            submission_tell(submission, MSG_NOTE, root->trouble);
        free(root->trouble);
        root->trouble = NULL;
        if (chdir("/") < 0)
            log_debug("cannot leave the job's folder");
        queue_admit(&root->queue, submission);
    }
}

static void on_order(const struct root *root, struct link *link, enum message_type type,
                     const union message *order)
{
    struct submission *target;
    struct error err = {""};
    DL_SEARCH_SCALAR(root->queue.jobs, target, id, order->job);
    if (!target)
        error_set(&err, "there is no job %u; ortectl ps lists them", order->job);
    else if (target->is_queued && (type == MSG_RESUME || !order->signal.ends_job))
        error_set(&err, "job %u is queued, and has no ranks to signal", order->job);
    else if (type == MSG_RESUME)
        tree_send(root->daemon->tree, ROOT_DAEMON, MSG_RESUME, order);
    else
        family_interrupt(&root->queue, target, &order->signal);
    intake_answer(link, *err.text ? EXIT_FAILURE : EXIT_SUCCESS, *err.text ? err.text : NULL);
}

void root_wind_down(struct root *root, const char *why)
{
    root->winds_down = true;
    root->queue.is_open = false;
    for (struct submission *each = root->queue.jobs; each && root->is_dvm; each = each->next) {
        if (why || each->is_queued)
            root_job_fail(each->job, EXIT_RUNTIME, why ? why : "the DVM is stopping");
        root_job_hurry(each->job);
    }
    intake_stop_if_idle(root);
}

static void on_dvm_request(struct root *root, struct client *client, enum message_type type,
                           union message *message)
{
    if (type == MSG_SUBMIT && !client->submission && client->fds[CLIENT_STDIN] >= 0)
        on_dvm_job(root, client, &message->submit);
    if (type != MSG_STOP)
        return;
    link_keep_alive(client->link, STOPPER_PATIENCE, false);
    message_send(client->link, MSG_STOP, &(struct msg_status){.status = root->daemon->guardian});
    root_wind_down(root, "the DVM was stopped; ending the job");
}

static void on_request(void *arg, struct client *client, enum message_type type,
                       union message *message)
{
    struct root *root = arg;
    bool is_first = !root->is_dvm && !root->queue.jobs;
    if (root->daemon->is_stopping)
        return;
    if (type == MSG_INTERRUPT && client->submission)
        family_interrupt(&root->queue, client->submission, &message->signal);
    else if (type == MSG_ASK && client != root->starter)
        inspector_serve(root, client->link, 0, &message->ask);
    else if (type == MSG_WATCH && client != root->starter)
        watchers_add_client(root, client, message->job);
    else if (type == MSG_KILL || type == MSG_RESUME)
        on_order(root, client->link, type, message);
    else if (root->is_ready)
        on_dvm_request(root, client, type, message);
    else if (type == MSG_SUBMIT && is_first)
        on_only_job(root, &message->submit);
    else if (type == MSG_START && is_first)
        on_start(root, &message->submit);
}

static void on_client_gone(void *arg, struct client *client, const char *reason)
{
    struct root *root = arg;
    if (client->link) {
        inspector_cancel(root, client->link);
        watchers_remove(root, client->link);
    }
    if (client->submission)
        client->submission->link = NULL;
    if (client != root->starter) {
        if (client->submission)
            family_interrupt(&root->queue, client->submission,
                             &(struct msg_signal){.signal = SIGKILL, .ends_job = true});
        intake_stop_if_idle(root);
        return;
    }
    root->starter = NULL;
    if (root->is_ready && root->is_detached)
        return;
    if (strcmp(reason, LINK_CLOSED) != 0)
        log_error("the daemon cannot talk to prun: %s", reason);
    if (root->is_dvm && root->is_ready && !root->queue.jobs) {
        root_wind_down(root, NULL); /* a batch has ended, and its sinks may still be writing */
        return;
    }
    root->daemon->exit_status = EXIT_RUNTIME;
    daemon_stop(root->daemon);
}

void root_on_message(struct root *root, const struct envelope *envelope, union message *message)
{
    if (envelope->type == MSG_SPAWN)
        intake_on_spawn(root, envelope->from, &message->spawn);
    if (envelope->type == MSG_ASK)
        inspector_serve(root, NULL, envelope->from, &message->ask);
    if (envelope->type == MSG_MEET)
        meetings_join(&root->meetings, root->queue.jobs, envelope->from, &message->meet);
    if (envelope->type == MSG_WAITING && root->progress)
        progress_note(root->progress, &message->waiting);
    for (struct submission *each = root->queue.jobs; each; each = each->next) {
        if (envelope->type == MSG_STEP_SIGNAL)
            root_job_on_step_signal(each->job, message->signal.signal);
        else if (envelope->type == MSG_FAILED && message->job == each->id)
            root_job_fail(each->job, message->status.status, message->status.text);
    }
}

static void report_lost_nodes(struct root *root, const struct msg_lost *lost)
{
    const struct daemon *daemon = root->daemon;
    for (uint32_t id = lost->daemon; id < daemon->roster.host_count; id++)
        if (shape_is_within(daemon->tree->shape, id, lost->daemon))
            hub_report(&root->hub, 0,
                       (struct orted_event){.type = ORTED_NODE_LOST,
                                            .host = (char *)daemon_name(daemon, id),
                                            .text = lost->text});
}

void root_on_lost(struct root *root, const struct msg_lost *lost)
{
    bool is_starting = root->is_dvm ? !root->is_ready : root_job_is_waiting(root->queue.jobs->job);
    root->will_be_retried |= is_starting && lost->root_might_start_it;
    if (root->will_be_retried)
        message_send(root->starter->link, MSG_START_FROM_ROOT,
                     &(struct msg_status){.text = lost->text});
    if (is_starting) {
        fail_start(root, lost->text);
        return;
    }
    report_lost_nodes(root, lost);
    for (struct submission *each = root->queue.jobs; each; each = each->next)
        if (!each->is_queued)
            root_job_on_lost(each->job, lost);
    if (root->is_dvm)
        queue_on_lost(&root->queue, root->daemon->tree->shape, lost->daemon);
}

void root_on_stop(struct root *root)
{
    progress_destroy(root->progress);
    root->progress = NULL;
    inspector_cancel(root, NULL);
    watchers_remove(root, NULL);
    monitor_clear(&root->monitor);
    while (root->queue.jobs)
        intake_remove(root, root->queue.jobs);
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

void root_serve(struct daemon *daemon, bool is_detached)
{
    struct root root = {
        .daemon = daemon,
        .clients = {.on_message = on_request, .on_gone = on_client_gone, .arg = &root},
        .meetings.daemon = daemon,
        .monitor = {.daemon = daemon, .hub = &root.hub},
        .door = -1,
        .is_detached = is_detached};
    root.starter = clients_add(&root.clients, fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0));
    daemon->root = &root;
    loop_run();
    daemon->root = NULL;
    if (setting_flag("timing"))
        print_usage();
    clients_clear(&root.clients);
    fd_close(&root.door);
    ledger_clear(&root.queue.ledger);
    cluster_clear(&root.cluster);
    free(root.trouble);
}
