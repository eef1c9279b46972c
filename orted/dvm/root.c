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
#include "opal/util/textfile.h"
#include "orted/dvm/clients.h"
#include "orted/dvm/family.h"
#include "orted/dvm/meetings.h"
#include "orted/dvm/progress.h"
#include "orted/job/settings.h"
#include "orted/odls/rendezvous.h"
#include "orted/rml/requests.h"

#define STOPPER_PATIENCE 0.1 /* the least that it can have, while the jobs get their grace time */

struct root {
    struct daemon *daemon;
    struct clients clients;
    struct client *starter; /* NULL once it has gone */
    struct cluster cluster;
    struct queue queue;
    struct meetings meetings;
    struct progress *progress;
    struct idset lost;
    uint32_t last_id;
    int door; /* until the DVM is ready */
    bool is_dvm, is_detached, is_ready, winds_down;
};

static void answer(struct link *link, int status, const char *text)
{
    if (link)
        message_send(link, MSG_DONE, &(struct msg_status){0, status, (char *)text});
}

static void remove_job(struct root *root, struct submission *submission)
{
    struct client *client;
    DL_SEARCH_SCALAR(root->clients.each, client, submission, submission);
    if (client)
        client->submission = NULL;
    DL_DELETE(root->queue.jobs, submission);
    meetings_review(&root->meetings, root->queue.jobs);
    submission_clear(submission);
    ledger_give_back(&root->queue.ledger, &submission->lease);
    free(submission);
}

static void on_ranks_ended(void *arg)
{
    struct submission *submission = arg;
    struct queue *queue = &submission->daemon->root->queue;
    ledger_give_back(&queue->ledger, &submission->lease);
    queue_advance(queue);
}

static void on_job_stop(void *arg, int status)
{
    struct submission *submission = arg;
    family_end(&submission->daemon->root->queue, submission, status);
}

static void on_job_news(void *arg)
{
    const struct submission *submission = arg;
    struct root *root = submission->daemon->root;
    meetings_review(&root->meetings, root->queue.jobs);
}

static void finish_family(struct root *root, struct submission *leader)
{
    struct link *link = leader->link;
    int status = leader->status;
    char *text = xstrdup(leader->unsaid);
    if (root->is_dvm) /* nothing of the job may be left when its prun exits */
        remove_job(root, leader);
    answer(link, status, text);
    free(text);
    if (!root->is_dvm || (root->winds_down && !root->queue.jobs))
        daemon_stop(root->daemon);
    else
        queue_advance(&root->queue);
}

static void on_job_done(void *arg, int status, const char *text)
{
    struct submission *submission = arg, *leader = submission->leader;
    struct root *root = submission->daemon->root;
    if (!leader->status)
        leader->status = status;
    if (!leader->unsaid)
        leader->unsaid = xstrdup(text);
    if (submission == leader)
        leader->is_done = true;
    else
        remove_job(root, submission);
    if (leader->is_done && !family_has_children(&root->queue, leader))
        finish_family(root, leader);
}

static const struct root_job_handlers job_handlers = {on_job_stop, on_job_news, on_ranks_ended,
                                                      on_job_done};

/* Until the tree is up, there is only the starter to tell. */
static void fail_start(struct root *root, const char *text)
{
    if (!root->is_dvm) {
        root_job_fail(root->queue.jobs->job, EXIT_RUNTIME, text);
        return;
    }
    answer(root->starter ? root->starter->link : NULL, EXIT_RUNTIME, text);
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
    root->is_ready = root->queue.is_open = true;
    clients_accept_from(&root->clients, root->door);
    root->door = -1;
    answer(root->starter->link, EXIT_SUCCESS, NULL);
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
        submission_go(only);
}

static bool start_tree(struct root *root, struct msg_welcome *roster, struct error *err)
{
    struct daemon *daemon = root->daemon;
    struct wiring *wiring = &daemon->wiring;
    bool is_alone = roster->host_count == 1 && !setting_text("plm") && !setting_text("oob");
    if (!is_alone && !frameworks_wiring(wiring, err)) {
        message_free(MSG_WELCOME, roster);
        return false;
    }
    /* A channel leads only to the daemon that started it. */
    roster->fanout = wiring->root_starts_all && !wiring->oob->listen ? (uint32_t)roster->host_count
                                                                     : setting_number("fanout");
    getentropy(daemon->key, sizeof daemon->key);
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
    root->door = rendezvous_listen(root->daemon->folder, param_get("dvm", DEFAULT_DVM), &err);
    bool ok = root->door >= 0 && cluster_find(&root->cluster, &(struct hostlist){0}, &err);
    if (ok)
        hosts_number(&root->cluster.hosts, NULL, &roster);
    if (!ok || !start_tree(root, &roster, &err))
        fail_start(root, err.text);
}

static struct submission *add_job(struct root *root, struct client *client,
                                  struct msg_submit *submit)
{
    struct submission *submission = client->submission = xmalloc(sizeof *submission);
    *submission = (struct submission){.id = ++root->last_id,
                                      .daemon = root->daemon,
                                      .leader = submission,
                                      .link = client->link,
                                      .submitter = client->pid};
    for (int i = 0; i < CLIENT_FDS; i++) {
        submission->fds[i] = client->fds[i];
        client->fds[i] = -1;
    }
    DL_APPEND(root->queue.jobs, submission);
    param_overlay(&submit->settings);
    link_keep_alive(client->link, setting_seconds("link_timeout"), false);
    param_overlay(NULL);
    textfile_borrow_descriptors(client->pid);
    struct error err;
    if (!submission_init(submission, &root->cluster, submit, &job_handlers, &err))
        root_job_fail(submission->job, EXIT_RUNTIME, err.text);
    return submission;
}

static void on_only_job(struct root *root, struct msg_submit *submit)
{
    struct msg_welcome roster = {.daemon = ROOT_DAEMON};
    struct error err;
    frameworks_configure(&submit->settings);
    struct submission *only = add_job(root, root->starter, submit);
    root_job_start_clock(only->job);
    if (root_job_is_waiting(only->job) &&
        !(planner_choose_daemons(&only->planner, &roster, &err) && start_tree(root, &roster, &err)))
        fail_start(root, err.text);
}

/* The files that the job names are read now, from its submitter's folder. */
static void on_dvm_job(struct root *root, struct client *client, struct msg_submit *submit)
{
    struct error err;
    if (root->winds_down) {
        answer(client->link, EXIT_RUNTIME, "the DVM is stopping");
    } else if (chdir(submit->spec.folder) < 0) {
        error_errno(&err, "the DVM cannot enter %s", submit->spec.folder);
        answer(client->link, EXIT_RUNTIME, err.text);
    } else {
        message_send(client->link, MSG_PROGRESS, &(struct msg_status){0}); /* it has been taken */
        struct submission *submission = add_job(root, client, submit);
        if (chdir("/") < 0)
            log_debug("cannot leave the job's folder");
        queue_admit(&root->queue, submission);
    }
}

/* A child that cannot be placed is an error for the rank that asked, and ends nothing. */
static struct submission *spawn(struct root *root, const struct submission *parent,
                                struct msg_spawn *request, struct error *err)
{
    struct msg_submit submit = {0};
    struct submission *child = xmalloc(sizeof *child);
    *child = (struct submission){.id = ++root->last_id,
                                 .daemon = root->daemon,
                                 .leader = child,
                                 .submitter = parent->submitter};
    for (int i = 0; i < CLIENT_FDS; i++)
        child->fds[i] = fcntl(parent->fds[i], F_DUPFD_CLOEXEC, 0);
    DL_APPEND(root->queue.jobs, child);
    family_describe_child(parent, request, &submit);
    if (!submission_init(child, &root->cluster, &submit, &job_handlers, err) ||
        !family_place_child(&root->queue, child, &root->lost, err)) {
        remove_job(root, child);
        return NULL;
    }
    child->leader = parent->leader;
    child->size = child->planner.placement.size;
    child->since = loop_now();
    submission_go(child);
    return child;
}

static void on_spawn(struct root *root, uint32_t from, struct msg_spawn *request)
{
    struct msg_kin_answer reply = {
        .job = request->job, .request = request->request, .end = REQUEST_NOT_FOUND};
    struct submission *parent;
    struct error err;
    DL_SEARCH_SCALAR(root->queue.jobs, parent, id, request->job);
    const struct job *job = parent ? root_job_placed(parent->job) : NULL;
    if (job && !parent->leader->is_ending && request->rank < job->size && request->spec.app_count) {
        const struct submission *child = spawn(root, parent, request, &err);
        if (!child) {
            error_set(&err, "rank %u cannot spawn its job: %s", request->rank, err.text);
            root_job_say(parent->job, err.text);
        } else if (root_job_placed(child->job)) {
            reply.end = REQUEST_ANSWERED;
            reply.name = root_job_placed(child->job)->plan.name;
        }
    }
    tree_send(root->daemon->tree, from, MSG_KIN_ANSWER, &reply);
}

static void on_kill(const struct root *root, struct link *link, const struct msg_signal *request)
{
    struct submission *target;
    struct error err = {""};
    DL_SEARCH_SCALAR(root->queue.jobs, target, id, request->job);
    if (!target)
        error_set(&err, "there is no job %u; ortectl ps lists them", request->job);
    else if (target->is_queued && !request->ends_job)
        error_set(&err, "job %u is queued, and has no ranks to signal", request->job);
    else
        family_interrupt(&root->queue, target, request);
    answer(link, *err.text ? EXIT_FAILURE : EXIT_SUCCESS, *err.text ? err.text : NULL);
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
    if (!root->queue.jobs)
        daemon_stop(root->daemon);
}

static void on_dvm_request(struct root *root, struct client *client, enum message_type type,
                           union message *message)
{
    if (type == MSG_SUBMIT && !client->submission && client->fds[CLIENT_STDIN] >= 0)
        on_dvm_job(root, client, &message->submit);
    else if (type == MSG_ASK)
        queue_describe(&root->queue, client->link);
    else if (type == MSG_KILL)
        on_kill(root, client->link, &message->signal);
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
    if (client->submission)
        client->submission->link = NULL;
    if (client != root->starter) {
        if (client->submission)
            family_interrupt(&root->queue, client->submission,
                             &(struct msg_signal){.signal = SIGKILL, .ends_job = true});
        return;
    }
    root->starter = NULL;
    if (root->is_ready && root->is_detached)
        return;
    if (strcmp(reason, LINK_CLOSED) != 0)
        log_error("the daemon cannot talk to prun: %s", reason);
    root->daemon->exit_status = EXIT_RUNTIME;
    daemon_stop(root->daemon);
}

void root_on_message(struct root *root, const struct envelope *envelope, union message *message)
{
    if (envelope->type == MSG_SPAWN)
        on_spawn(root, envelope->from, &message->spawn);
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

bool root_on_lost(struct root *root, const struct msg_lost *lost)
{
    struct shape shape = root->daemon->tree->shape;
    IDSET_FOREACH (&root->lost, top) {
        if (shape_is_within(shape, lost->daemon, top))
            return false;
    }
    idset_add(&root->lost, lost->daemon);
    bool is_starting = root->is_dvm ? !root->is_ready : root_job_is_waiting(root->queue.jobs->job);
    if (is_starting && lost->root_might_start_it)
        message_send(root->starter->link, MSG_START_FROM_ROOT,
                     &(struct msg_status){.text = lost->text});
    if (is_starting) {
        fail_start(root, lost->text);
        return !root->daemon->is_stopping;
    }
    for (struct submission *each = root->queue.jobs; each; each = each->next)
        if (!each->is_queued)
            root_job_on_lost(each->job, lost);
    if (root->is_dvm)
        queue_on_lost(&root->queue, shape, lost->daemon);
    return true;
}

void root_on_stop(struct root *root)
{
    progress_destroy(root->progress);
    root->progress = NULL;
    while (root->queue.jobs)
        remove_job(root, root->queue.jobs);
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
    idset_clear(&root.lost);
}
