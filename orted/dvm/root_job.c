#include "orted/dvm/root_job.h"

#include <stdlib.h>

#include "opal/proc/reap.h"
#include "opal/util/env.h"
#include "orted/dvm/node_job.h"
#include "orted/iof/inflow.h"
#include "orted/job/desertion.h"
#include "orted/job/state.h"

/* Ranks that all leave without MPI_Finalize do so at about the same time, and that is no fault. */
#define DESERTION_SECONDS 0.5
#define LAST_NOTICE_SECONDS 0.1
#define ECHO_SECONDS 0.05 /* `timeout` signals a command, and then its group */
#define STEP_SIGNAL_SECONDS 0.5
#define MAX_NOTICES 20

struct root_job {
    struct daemon *daemon;
    const struct root_job_handlers *handlers;
    void *arg;
    enum job_state state;
    const struct job *job;
    struct node_job *node_job;
    struct outlet *outlet;
    double timeout, grace;
    bool is_in_batch;

    struct idset ended; /* ranks */
    struct desertion desertion;

    int last_signal, step_signal;
    double last_signal_time;

    int status;
    unsigned failures;
    char *cause, *unsaid;
    bool is_interrupted, has_said_abandon, is_settled;
    struct watch *time_limit, *suspicion, *abandon, *step_signal_due, *check;
};

void root_job_say(struct root_job *job, const char *text)
{
    if (job->outlet)
        outlet_notice(job->outlet, text);
    else if (!job->unsaid)
        job->unsaid = xstrdup(text);
}

static void on_check(void *arg)
{
    struct root_job *job = arg;
    job->handlers->on_news(job->arg);
    if (job->job && job->ended.count == job->job->size &&
        job_state_advance(&job->state, ON_RANKS_ENDED)) {
        job->handlers->on_ranks_ended(job->arg);
        /* Someone who wants the job over must not have to wait for a stalled reader. */
        if (job->is_interrupted)
            watch_after(job->abandon, job->grace + 1);
        if (job->failures > MAX_NOTICES) {
            struct error err;
            error_set(&err, "%u failures in all", job->failures);
            root_job_say(job, err.text);
        }
    }
    if (job->state == JOB_DRAINING && outlet_is_done(job->outlet))
        job_state_advance(&job->state, ON_OUTPUT_DONE);
    if (job->state == JOB_DONE)
        job->handlers->on_done(job->arg, job->status, job->unsaid);
}

static void on_abandon(void *arg)
{
    struct root_job *job = arg;
    if (job->has_said_abandon) {
        job_state_advance(&job->state, ON_OUTPUT_DONE);
        on_check(job);
        return;
    }
    root_job_say(job, "dropping the output that its reader has not taken");
    job->has_said_abandon = true;
    watch_after(job->abandon, LAST_NOTICE_SECONDS);
}

static void signal_ranks(struct root_job *job, struct msg_signal order)
{
    if (!job->job || !job->node_job)
        return;
    order.job = job->job->plan.id;
    node_job_signal(job->node_job, &order);
}

static void stop(struct root_job *job, int signal, bool from_terminal)
{
    if (job_state_advance(&job->state, ON_STOP))
        signal_ranks(job, (struct msg_signal){0, signal, from_terminal, true});
    job->handlers->on_stop(job->arg, job->status);
    watch_trigger(job->check);
}

void root_job_doom(struct root_job *job, int status)
{
    if (!job->status)
        job->status = status;
}

void root_job_give_cause(struct root_job *job, const char *text)
{
    if (!job->cause)
        job->cause = xstrdup(text);
    root_job_say(job, text);
}

bool root_job_is_failure_news(const struct root_job *job)
{
    return !job->is_settled && (!job->status || job->state == JOB_RUNNING);
}

void root_job_settle(struct root_job *job)
{
    job->is_settled = true;
}

static void note_failure(struct root_job *job, int status, const char *text)
{
    bool is_news = root_job_is_failure_news(job);
    root_job_doom(job, status);
    if (is_news && text && ++job->failures <= MAX_NOTICES)
        root_job_give_cause(job, text);
}

void root_job_skip(struct root_job *job)
{
    stop(job, 0, false);
}

void root_job_fail(struct root_job *job, int status, const char *text)
{
    note_failure(job, status, text);
    stop(job, SIGTERM, false);
}

static void fail_for_rank(struct root_job *job, int status, struct error *words, uint32_t rank)
{
    uint32_t others = job->job->size - job->ended.count - !idset_has(&job->ended, rank);
    if (others == 1)
        error_set(words, "%s; ending the other rank", words->text);
    else if (others > 1)
        error_set(words, "%s; ending the other %u ranks", words->text, others);
    root_job_fail(job, status, words->text);
}

static void on_desertion(void *arg)
{
    struct root_job *job = arg;
    const struct rank_report *culprit = desertion_culprit(&job->desertion);
    if (!culprit || job->state != JOB_RUNNING)
        return;
    struct error words;
    report_describe_desertion(job->job, culprit, &words);
    fail_for_rank(job, EXIT_FAILURE, &words, culprit->rank);
}

/* MPI_Comm_spawn names a port, at which it waits for every rank of the child. */
static bool leaves_parent_waiting(const struct job *job, const struct rank_report *report)
{
    const struct job_spec *spec = &job->plan.spec;
    return report->event == RANK_EXITED && report->joins == 0 && spec->parent &&
           (spec->keys.count > 0 || env_get(&spec->apps->env, "OMPI_PARENT_PORT"));
}

static void judge(struct root_job *job, const struct rank_report *report)
{
    struct error words;
    int status = report_judge(job->job, report, &words);
    if (!status && leaves_parent_waiting(job->job, report)) {
        error_set(&words, "rank %u of a spawned job exited without calling MPI_Init", report->rank);
        root_job_fail(job, EXIT_FAILURE, words.text);
    }
    if (!status)
        return;
    const struct rank_report *earliest = &job->desertion.earliest;
    if (watch_is_pending(job->suspicion) && earliest->code == 0)
        error_set(&words, "%s, when rank %u had exited without calling %s", words.text,
                  earliest->rank, report_missed_call(earliest));
    if (status == 128 + SIGPIPE && outlet_lost_reader(job->outlet))
        root_job_fail(job, status, NULL); /* as quiet as any other command before `head` */
    else if (report->event == RANK_EXITED && job->job->plan.spec.keep_going &&
             !leaves_parent_waiting(job->job, report))
        note_failure(job, status, words.text);
    else if (report->event == RANK_UNKILLABLE)
        root_job_say(job, words.text);
    else
        fail_for_rank(job, status, &words, report->rank);
}

static void on_report(struct root_job *job, const struct rank_report *report)
{
    if (report_ends_rank(report) && !idset_add(&job->ended, report->rank))
        return;
    job->handlers->on_report(job->arg, report);
    judge(job, report);
    desertion_note(&job->desertion, job->job, report);
    if (desertion_culprit(&job->desertion) && !watch_is_pending(job->suspicion))
        watch_after(job->suspicion, DESERTION_SECONDS);
}

static void on_reports(void *arg, const struct msg_reports *batch)
{
    struct root_job *job = arg;
    for (size_t i = 0; i < batch->count; i++)
        on_report(job, &batch->reports[i]);
    watch_trigger(job->check);
}

void root_job_hurry(struct root_job *job)
{
    if (job->state == JOB_DRAINING && !job->is_interrupted)
        watch_after(job->abandon, job->grace);
    job->is_interrupted = true;
}

static void on_time_limit(void *arg)
{
    struct root_job *job = arg;
    struct error err;
    error_set(&err, "the job passed its time limit of %g s", job->timeout);
    job->handlers->on_timeout(job->arg, err.text);
}

void root_job_end_late(struct root_job *job, const char *text)
{
    job->handlers->on_late(job->arg);
    root_job_fail(job, EXIT_LIMIT, text);
}

static void note_signal(struct root_job *job, const struct msg_signal *request)
{
    int signal = request->signal;
    struct error err;
    error_set(&err, "got %s; ending the job%s", signal_name(signal).text,
              signal == SIGINT && job->node_job ? " (interrupt again to kill it at once)" : "");
    /* A batch says it once for all its jobs, and a parent for its children. */
    bool is_child = job->job && job->job->plan.spec.parent;
    bool is_from_batch = job->is_in_batch && request->job == 0; /* ortectl names the job */
    if (is_from_batch && !is_child && !job->cause && root_job_is_failure_news(job))
        job->cause = xstrdup(err.text);
    note_failure(job, 128 + signal, is_child || is_from_batch ? NULL : err.text);
}

void root_job_interrupt(struct root_job *job, const struct msg_signal *request)
{
    double now = loop_now();
    bool is_echo =
        request->signal == job->last_signal && now - job->last_signal_time < ECHO_SECONDS;
    job->last_signal = request->signal;
    job->last_signal_time = now;
    if (!request->ends_job)
        signal_ranks(job, *request);
    if (!request->ends_job || is_echo)
        return;
    bool is_insistent =
        request->signal == SIGINT && (job->is_interrupted || job->state == JOB_ENDING);
    note_signal(job, request);
    if (is_insistent) {
        signal_ranks(job, (struct msg_signal){.signal = SIGKILL, .ends_job = true});
        job->grace = 0;
        job->is_interrupted = false; /* so that the wait for a reader starts anew */
    }
    root_job_hurry(job);
    stop(job, request->signal, request->from_terminal);
}

static void on_step_signal(void *arg)
{
    struct root_job *job = arg;
    if (job->last_signal != job->step_signal ||
        loop_now() - job->last_signal_time > 2 * STEP_SIGNAL_SECONDS)
        node_job_signal_here(job->node_job, &(struct msg_signal){.signal = job->step_signal});
}

/* The scheduler may be about to signal prun as well, and the ranks must get it only once. */
void root_job_on_step_signal(struct root_job *job, int signal)
{
    job->step_signal = signal;
    if (job->node_job)
        watch_after(job->step_signal_due, STEP_SIGNAL_SECONDS);
}

static uint32_t count_ranks_below(const struct root_job *job, uint32_t top)
{
    const struct map *map = &job->job->plan.map;
    struct idset nodes = {0};
    for (uint32_t node = 0; node < map->node_count; node++)
        if (shape_is_within(job->daemon->tree->shape, map->daemons[node], top))
            idset_add(&nodes, node);
    uint32_t count = 0;
    for (uint32_t rank = 0; rank < job->job->size; rank++)
        count += idset_has(&nodes, job->job->node_of[rank]);
    idset_clear(&nodes);
    return count;
}

static bool had_finished(const struct root_job *job, const struct msg_lost *lost)
{
    for (size_t i = 0; i < lost->finished_count; i++)
        if (lost->finished_jobs[i] == job->job->plan.id)
            return true;
    return false;
}

void root_job_on_lost(struct root_job *job, const struct msg_lost *lost)
{
    uint32_t count = job->node_job ? count_ranks_below(job, lost->daemon) : 0;
    if (count == 0 || had_finished(job, lost))
        return;
    struct error words;
    error_set(&words, "%s; %u of %u ranks went with it", lost->text, count, job->job->size);
    note_failure(job, EXIT_RUNTIME, words.text);
    if (!job->job->plan.spec.keep_going)
        stop(job, SIGTERM, false);
}

static void on_output_progress(void *arg)
{
    struct root_job *job = arg;
    watch_trigger(job->check);
}

static void on_output_failure(void *arg, const char *text)
{
    root_job_fail(arg, EXIT_RUNTIME, text);
}

static bool open_ends(struct root_job *job, const struct job *placed, const int fds[CLIENT_FDS],
                      struct error *err)
{
    static const struct outlet_handlers handlers = {on_output_progress, on_output_failure};
    uint32_t reader = placed->plan.spec.stdin_rank;
    if (reader >= placed->size && reader < STDIN_ALL)
        return error_set(err, "--stdin names rank %u, but the last rank is %u", reader,
                         placed->size - 1);
    job->outlet = outlet_create(placed, &fds[CLIENT_STDOUT], &handlers, job, err);
    if (placed->plan.spec.parent || placed->plan.spec.number)
        root_job_share_output(job);
    return job->outlet != NULL;
}

void root_job_share_output(struct root_job *job)
{
    if (job->outlet)
        outlet_share(job->outlet);
}

static void on_progress(void *arg, const char *text)
{
    const struct root_job *job = arg;
    job->handlers->on_progress(job->arg, text);
}

bool root_job_launch(struct root_job *job, struct job_plan *plan, const int fds[CLIENT_FDS])
{
    const struct msg_welcome *roster = &job->daemon->roster;
    struct error err;
    struct job *placed = job_create(plan, roster->hosts, roster->host_count, ROOT_DAEMON, &err);
    if (!placed || !open_ends(job, placed, fds, &err)) {
        job_destroy(placed);
        root_job_fail(job, EXIT_RUNTIME, err.text);
        return false;
    }
    struct job_ends ends = {job->outlet, fds[CLIENT_STDIN], fds[CLIENT_STDIN_COPY],
                            on_reports,  on_progress,       job};
    job_state_advance(&job->state, ON_LAUNCH);
    job->job = placed;
    job->node_job = node_job_launch(job->daemon, placed, &ends);
    if (job->state == JOB_ENDING) /* it has failed here before it could be signalled */
        signal_ranks(job, (struct msg_signal){.signal = SIGTERM, .ends_job = true});
    return inflow_needs_copy(placed);
}

const struct job *root_job_placed(const struct root_job *job)
{
    return job->job;
}

bool root_job_rank_has_ended(const struct root_job *job, uint32_t rank)
{
    return idset_has(&job->ended, rank);
}

bool root_job_is_waiting(const struct root_job *job)
{
    return job->state == JOB_WAITING;
}

bool root_job_is_running(const struct root_job *job)
{
    return job->state == JOB_RUNNING;
}

const char *root_job_cause(const struct root_job *job)
{
    return job->cause;
}

struct root_job *root_job_create(struct daemon *daemon, const struct job_spec *spec,
                                 const struct root_job_handlers *handlers, void *arg)
{
    struct root_job *job = xmalloc(sizeof *job);
    *job = (struct root_job){.daemon = daemon,
                             .handlers = handlers,
                             .arg = arg,
                             .timeout = spec->timeout,
                             .grace = spec->grace,
                             .is_in_batch = spec->number != 0,
                             .time_limit = watch_timer(on_time_limit, job),
                             .suspicion = watch_timer(on_desertion, job),
                             .abandon = watch_timer(on_abandon, job),
                             .step_signal_due = watch_timer(on_step_signal, job),
                             .check = watch_timer(on_check, job)};
    return job;
}

void root_job_start_clock(struct root_job *job)
{
    if (job->timeout > 0)
        watch_after(job->time_limit, job->timeout);
}

void root_job_destroy(struct root_job *job)
{
    if (!job)
        return;
    outlet_destroy(job->outlet);
    if (job->node_job && job->daemon->is_stopping)
        node_job_destroy(job->node_job);
    else if (job->node_job)
        node_job_free(job->node_job);
    watch_destroy(job->time_limit);
    watch_destroy(job->suspicion);
    watch_destroy(job->abandon);
    watch_destroy(job->step_signal_due);
    watch_destroy(job->check);
    idset_clear(&job->ended);
    desertion_clear(&job->desertion);
    free(job->cause);
    free(job->unsaid);
    free(job);
}
