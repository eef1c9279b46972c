#include "orted/dvm/intake.h"

#include <fcntl.h>
#include <stdlib.h>
#include <utlist.h>

#include "opal/event/loop.h"
#include "opal/util/files.h"
#include "opal/util/textfile.h"
#include "orted/dvm/accountant.h"
#include "orted/dvm/annals.h"
#include "orted/dvm/family.h"
#include "orted/dvm/watchers.h"
#include "orted/job/settings.h"
#include "orted/rml/requests.h"

void intake_answer(struct link *link, int status, const char *text)
{
    if (link)
        message_send(link, MSG_DONE, &(struct msg_status){0, status, (char *)text});
}

void intake_remove(struct root *root, struct submission *submission)
{
    struct client *client;
    DL_SEARCH_SCALAR(root->clients.each, client, submission, submission);
    if (client)
        client->submission = NULL;
    DL_DELETE(root->queue.jobs, submission);
    meetings_review(&root->meetings, root->queue.jobs);
    hub_leave(&root->hub, &submission->audience);
    submission_clear(submission);
    ledger_give_back(&root->queue.ledger, &submission->lease);
    free(submission);
}

static void on_ranks_ended(void *arg)
{
    struct submission *submission = arg;
    struct queue *queue = &submission->daemon->root->queue;
    if (submission->accountant)
        accountant_on_ranks_ended(submission->accountant);
    ledger_give_back(&queue->ledger, &submission->lease);
    queue_advance(queue);
}

static void on_job_stop(void *arg, int status)
{
    struct submission *submission = arg;
    const struct queue *queue = &submission->daemon->root->queue;
    if (!submission->is_over)
        family_end(queue, submission, status);
}

static void on_job_late(void *arg)
{
    const struct submission *submission = arg;
    family_hurry(&submission->daemon->root->queue, submission);
}

static void on_job_progress(void *arg, const char *text)
{
    submission_tell(arg, MSG_PROGRESS, text);
}

static void on_job_timeout(void *arg, const char *text)
{
    const struct submission *submission = arg;
    if (submission->accountant)
        accountant_on_timeout(submission->accountant, text);
    else if (!submission->is_over)
        root_job_end_late(submission->job, text);
}

static void on_job_report(void *arg, const struct rank_report *report)
{
    const struct submission *submission = arg;
    if (submission->accountant)
        accountant_on_report(submission->accountant, report);
}

static void on_job_news(void *arg)
{
    const struct submission *submission = arg;
    struct root *root = submission->daemon->root;
    meetings_review(&root->meetings, root->queue.jobs);
}

void intake_stop_if_idle(struct root *root)
{
    if ((root->has_done_only_job || (root->winds_down && !root->queue.jobs)) &&
        !watchers_close(root, 0))
        daemon_stop(root->daemon);
}

void intake_dismiss(struct root *root, struct submission *leader)
{
    struct link *link = leader->link;
    int status = leader->status || !leader->has_lost_output ? leader->status : EXIT_RUNTIME;
    char *text = xstrdup(leader->unsaid);
    if (root->is_dvm) /* nothing of the job may be left when its prun exits */
        intake_remove(root, leader);
    intake_answer(link, status, text);
    free(text);
    root->has_done_only_job = !root->is_dvm;
    queue_advance(&root->queue);
    intake_stop_if_idle(root);
}

static void finish_family(struct root *root, struct submission *leader)
{
    leader->is_over = true;
    root_job_settle(leader->job);
    annals_note_end(leader, leader->status, leader->cause);
    watchers_close(root, leader->id);
    if (!hub_close(&leader->audience))
        intake_dismiss(root, leader);
}

static void on_job_done(void *arg, int status, const char *text)
{
    struct submission *submission = arg, *leader = submission->leader;
    struct root *root = submission->daemon->root;
    if (leader->is_over)
        return;
    if (!leader->status)
        leader->status = status;
    if (!leader->cause)
        leader->cause = xstrdup(root_job_cause(submission->job));
    if (!leader->unsaid)
        leader->unsaid = xstrdup(text);
    if (submission == leader) {
        leader->is_done = true;
    } else {
        annals_note_end(submission, status, root_job_cause(submission->job));
        intake_remove(root, submission);
    }
    if (leader->is_done && !family_has_children(&root->queue, leader))
        finish_family(root, leader);
}

static const struct root_job_handlers job_handlers = {
    on_job_stop,   on_job_late, on_job_progress, on_job_timeout,
    on_job_report, on_job_news, on_ranks_ended,  on_job_done};

struct submission *intake_add(struct root *root, struct client *client, struct msg_submit *submit)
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

/* A child that cannot be placed is an error for the rank that asked, and ends nothing. */
static struct submission *spawn(struct root *root, const struct submission *parent,
                                struct msg_spawn *request, struct error *err)
{
    if (!fd_can_open(CLIENT_FDS)) {
        error_errno(err, "the root has no room for its stdio");
        return NULL;
    }
    struct msg_submit submit = {0};
    struct submission *child = xmalloc(sizeof *child);
    *child = (struct submission){.id = ++root->last_id,
                                 .daemon = root->daemon,
                                 .parent = parent->id,
                                 .leader = child,
                                 .submitter = parent->submitter};
    for (int i = 0; i < CLIENT_FDS; i++)
        child->fds[i] = fcntl(parent->fds[i], F_DUPFD_CLOEXEC, 0);
    DL_APPEND(root->queue.jobs, child);
    family_describe_child(parent, request, &submit);
    if (!submission_init(child, &root->cluster, &submit, &job_handlers, err) ||
        !family_place_child(&root->queue, child, err)) {
        intake_remove(root, child);
        return NULL;
    }
    child->leader = parent->leader;
    root_job_share_output(parent->job);
    submission_go(child);
    return child;
}

void intake_on_spawn(struct root *root, uint32_t from, struct msg_spawn *request)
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
