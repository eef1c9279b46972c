#include "orted/dvm/queue.h"

#include <stdlib.h>

#include "opal/event/loop.h"
#include "orted/job/settings.h"

/* After so many later jobs have started before it, a job holds back all the others. */
#define MAX_TIMES_PASSED 16

static bool is_queued(const struct submission *submission)
{
    return submission->is_queued && root_job_is_waiting(submission->job);
}

static bool check_fit(const struct queue *queue, struct submission *submission)
{
    struct error err;
    bool fits = ledger_could_fit(&queue->ledger, &submission->planner, &err);
    if (!fits)
        root_job_fail(submission->job, EXIT_RUNTIME, err.text);
    return fits;
}

void queue_admit(struct queue *queue, struct submission *submission)
{
    if (!root_job_is_waiting(submission->job) || !check_fit(queue, submission))
        return;
    submission->size = submission->planner.placement.size;
    submission->since = loop_now();
    param_overlay(&submission->settings);
    submission->is_queued = !setting_flag("dry_run");
    param_overlay(NULL);
    if (submission->is_queued)
        queue_advance(queue);
    else
        submission_go(submission);
}

/* Returns whether one of those that it has passed may not be passed again. */
static bool start(const struct queue *queue, struct submission *submission)
{
    submission->is_queued = false;
    root_job_start_clock(submission->job);
    submission_go(submission);
    bool must_stop = false;
    for (struct submission *other = queue->jobs; other != submission; other = other->next)
        if (is_queued(other))
            must_stop |= ++other->times_passed >= MAX_TIMES_PASSED;
    return must_stop;
}

void queue_advance(struct queue *queue)
{
    bool must_stop = !queue->is_open;
    for (struct submission *job = queue->jobs; job && !must_stop; job = job->next) {
        if (!is_queued(job))
            continue;
        must_stop = ledger_take(&queue->ledger, &job->planner, &job->lease)
                        ? start(queue, job)
                        : job->times_passed >= MAX_TIMES_PASSED;
    }
}

void queue_on_lost(struct queue *queue, struct shape shape, uint32_t top)
{
    const struct hosts *hosts = &queue->ledger.cluster->hosts;
    for (uint32_t i = 0; i < hosts->list.count; i++)
        if (shape_is_within(shape, hosts->daemon_of[i], top))
            ledger_lose_host(&queue->ledger, i);
    for (struct submission *job = queue->jobs; job; job = job->next)
        if (is_queued(job))
            check_fit(queue, job);
}
