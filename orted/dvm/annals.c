#include "orted/dvm/annals.h"

#include <stdlib.h>

#include "opal/event/loop.h"
#include "opal/util/env.h"
#include "opal/util/text.h"
#include "orted/dvm/accountant.h"
#include "orted/dvm/intake.h"

static void on_sink_news(void *arg, const char *text, bool is_vital)
{
    struct submission *leader = arg;
    leader->has_lost_output |= is_vital;
    if (text)
        submission_tell(leader, MSG_NOTE, text);
    else if (leader->audience.is_closed)
        intake_dismiss(leader->daemon->root, leader);
}

bool annals_open(struct submission *submission)
{
    struct hub *hub = &submission->daemon->root->hub;
    struct submission *leader = submission->leader;
    if (!leader->audience.has_joined) {
        leader->audience = (struct audience){.family = leader->id,
                                             .out_fd = -1,
                                             .err_fd = leader->fds[CLIENT_STDERR],
                                             .on_news = on_sink_news,
                                             .arg = leader};
        hub_join(hub, &leader->audience, &leader->settings);
    }
    return hub_wants(hub, leader->id) != 0;
}

void annals_note_start(struct submission *submission)
{
    struct root *root = submission->daemon->root;
    const struct job *job = root_job_placed(submission->job);
    uint32_t family = submission->leader->id;
    submission->accountant = accountant_create(root->daemon, submission->job, &root->hub, family);
    if (!hub_wants(&root->hub, family))
        return;
    struct orted_job_start start = {
        job->size, submission->parent, submission->submitter, submission->command, {0}};
    for (uint32_t node = 0; node < job->plan.map.node_count; node++)
        strv_add(&start.hosts, job_node_name(job, node));
    hub_report(
        &root->hub, family,
        (struct orted_event){.type = ORTED_JOB_START, .job = submission->id, .job_start = start});
    strv_clear(&start.hosts);
    monitor_review(&root->monitor);
}

static bool is_dry_run(const struct submission *submission)
{
    const char *value = env_get(&submission->settings, "dry_run");
    bool is_on = false;
    return value && text_to_bool(value, &is_on) && is_on;
}

void annals_note_end(struct submission *submission, int status, const char *cause)
{
    struct root *root = submission->daemon->root;
    double walltime = submission->accountant ? loop_now() - submission->since : 0;
    accountant_destroy(submission->accountant);
    submission->accountant = NULL;
    if (!root->will_be_retried && !is_dry_run(submission) && annals_open(submission))
        hub_report(&root->hub, submission->leader->id,
                   (struct orted_event){.type = ORTED_JOB_END,
                                        .job = submission->id,
                                        .text = (char *)cause,
                                        .job_end = {status, walltime}});
}
