#include "orted/dvm/submission.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "opal/event/loop.h"
#include "opal/util/files.h"
#include "orted/dvm/accountant.h"
#include "orted/dvm/annals.h"
#include "orted/dvm/preview.h"
#include "orted/iof/outlet.h"
#include "orted/job/settings.h"

void submission_tell(const struct submission *submission, enum message_type type, const char *text)
{
    if (submission->link)
        message_send(submission->link, type, &(struct msg_status){submission->id, 0, (char *)text});
}

static void tell_of_hold(const struct submission *submission)
{
    struct error note;
    error_set(&note,
              "the ranks wait for a debugger; ortectl ps lists them, and ortectl release --pid %d "
              "lets them go",
              submission->submitter);
    if (!setting_flag("quiet"))
        submission_tell(submission, MSG_NOTE, note.text);
}

static void launch(struct submission *submission)
{
    struct job_plan plan;
    planner_make_plan(&submission->planner, submission->daemon, submission->id, &plan);
    plan.stdio = outlet_inspect(&submission->fds[CLIENT_STDOUT]);
    plan.stdio.can_answer = lseek(submission->fds[CLIENT_STDIN], 0, SEEK_CUR) < 0;
    if (submission->lease.count) {
        lease_add_to_plan(&submission->lease, &submission->planner.cluster->hosts, &plan);
        plan.stdio.is_copied = plan.spec.terminal_group != 0;
        plan.spec.terminal_group = 0;
    }
    if (plan.spec.stops_on_exec || plan.spec.stops_in_init)
        tell_of_hold(submission);
    plan.spec.is_accounted = annals_open(submission) || limits_need_samples(&plan.spec.limits);
    if (root_job_launch(submission->job, &plan, submission->fds))
        submission_tell(submission, MSG_STDIN_WANTED, NULL);
    if (root_job_placed(submission->job))
        annals_note_start(submission);
}

static void on_previewed(void *arg, int error)
{
    struct submission *submission = arg;
    preview_destroy(submission->preview);
    submission->preview = NULL;
    struct error err;
    error_set(&err, "cannot write the placement: %s", strerror(error));
    param_overlay(&submission->settings);
    if (error == EPIPE)
        root_job_fail(submission->job, 128 + SIGPIPE, NULL);
    else if (error)
        root_job_fail(submission->job, EXIT_RUNTIME, err.text);
    else if (setting_flag("dry_run"))
        root_job_skip(submission->job);
    else if (root_job_is_waiting(submission->job))
        launch(submission);
    param_overlay(NULL);
}

static void show_placement(struct submission *submission)
{
    struct error err;
    int fd = submission->fds[setting_flag("dry_run") ? CLIENT_STDOUT : CLIENT_STDERR];
    submission->preview = preview_start(&submission->planner.atlas, setting_flag("json"), fd,
                                        on_previewed, submission, &err);
    if (!submission->preview)
        root_job_fail(submission->job, EXIT_RUNTIME, err.text);
}

void submission_go(struct submission *submission)
{
    submission->size = submission->planner.placement.size;
    submission->since = loop_now();
    if (submission->planner.atlas.warning) {
        struct error note;
        error_set(&note, "warning: %s", submission->planner.atlas.warning);
        submission_tell(submission, MSG_NOTE, note.text);
    }
    param_overlay(&submission->settings);
    if (submission->planner.is_shown)
        show_placement(submission);
    else
        launch(submission);
    param_overlay(NULL);
}

bool submission_init(struct submission *submission, struct cluster *cluster,
                     struct msg_submit *submit, const struct root_job_handlers *handlers,
                     struct error *err)
{
    submission->settings = submit->settings;
    submit->settings = (struct strv){0};
    for (size_t i = 0; i < submit->spec.app_count; i++) {
        if (i > 0)
            strv_add(&submission->command, ":");
        strv_add_all(&submission->command, &submit->spec.apps[i].argv);
    }
    submission->job = root_job_create(submission->daemon, &submit->spec, handlers, submission);
    param_overlay(&submission->settings);
    bool ok = planner_init(&submission->planner, cluster, &submit->spec, err);
    param_overlay(NULL);
    return ok;
}

void submission_clear(struct submission *submission)
{
    preview_destroy(submission->preview);
    accountant_destroy(submission->accountant);
    root_job_destroy(submission->job);
    for (int i = 0; i < CLIENT_FDS; i++)
        fd_close(&submission->fds[i]);
    planner_clear(&submission->planner);
    strv_clear(&submission->settings);
    strv_clear(&submission->command);
    free(submission->cause);
    free(submission->unsaid);
}
