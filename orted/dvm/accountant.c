#include "orted/dvm/accountant.h"

#include <stdlib.h>
#include <sys/param.h>
#include <sys/wait.h>

#include "opal/event/loop.h"
#include "opal/proc/reap.h"
#include "orted/dvm/inquest.h"
#include "orted/dvm/sweep.h"
#include "orted/job/settings.h"
#include "orted/job/usage.h"

#define FIRST_INTERVAL 0.05 /* it then doubles, so that a short job has some samples too */
#define USUAL_INTERVAL 1.0

struct accountant {
    struct daemon *root;
    struct root_job *root_job;
    const struct job *job;
    struct hub *hub;
    uint32_t family;

    struct usage usage;
    double started, wall_factor;
    double interval, longest_interval;
    double last_sweep, last_pressure, last_judged;
    uint32_t wants; /* of the last sweep */
    bool has_passed_limit, has_ended;
    uint32_t aborter;
    char *abort_cause;
    struct watch *timer, *walltime;
    struct sweep *sweep;
    struct inquest *inquest;
};

static void report(const struct accountant *accountant, uint32_t rank, struct orted_event event)
{
    const struct job *job = accountant->job;
    event.job = job->plan.id;
    event.host = (char *)job_node_name(job, job->node_of[rank]);
    hub_report(accountant->hub, accountant->family, event);
}

static void report_excess(struct accountant *accountant, const struct excess *excess, double limit,
                          const char *text)
{
    accountant->has_passed_limit = true;
    report(accountant, excess->rank,
           (struct orted_event){.type = ORTED_LIMIT_EXCEEDED,
                                .text = (char *)text,
                                .limit_exceeded = {(char *)resource_name(excess->resource),
                                                   excess->use, limit, excess->rank}});
}

static void on_excess(struct accountant *accountant, const struct excess *excess)
{
    if (accountant->has_passed_limit || !root_job_is_running(accountant->root_job))
        return;
    struct error words;
    excess_describe(accountant->job, excess, &words);
    report_excess(accountant, excess, accountant->job->plan.spec.limits.of[excess->resource],
                  words.text);
    root_job_fail(accountant->root_job, EXIT_LIMIT, words.text);
}

static struct excess measure_walltime(const struct accountant *accountant, double factor)
{
    struct excess excess = {RESOURCE_WALLTIME, (loop_now() - accountant->started) * factor, 0, 0};
    while (excess.rank + 1 < accountant->job->size &&
           root_job_rank_has_ended(accountant->root_job, excess.rank))
        excess.rank++;
    return excess;
}

static void end_late_job(struct accountant *accountant, const struct excess *excess, double limit,
                         const char *text)
{
    if (!accountant->has_passed_limit)
        report_excess(accountant, excess, limit, text);
    if (!accountant->inquest)
        accountant->inquest = inquest_start(accountant->root, accountant->root_job, text);
}

void accountant_on_timeout(struct accountant *accountant, const char *text)
{
    struct excess excess = measure_walltime(accountant, 1);
    double limit = accountant->job->plan.spec.timeout;
    excess.use = MAX(excess.use, limit); /* its clock also ran during the launch */
    end_late_job(accountant, &excess, limit, text);
}

static void on_walltime(void *arg)
{
    struct accountant *accountant = arg;
    double limit = accountant->job->plan.spec.limits.of[RESOURCE_WALLTIME];
    struct excess excess = measure_walltime(accountant, accountant->wall_factor);
    struct error words;
    excess.use = MAX(excess.use, limit); /* a timer may be a tick early */
    excess_describe(accountant->job, &excess, &words);
    end_late_job(accountant, &excess, limit, words.text);
}

static void on_readings(void *arg, uint32_t daemon, struct msg_readings *readings)
{
    struct accountant *accountant = arg;
    for (size_t i = 0; i < readings->rank_count; i++) {
        const struct rank_reading *rank = &readings->ranks[i];
        uint32_t id = rank->total.name.rank;
        usage_note_reading(&accountant->usage, rank);
        if (rank->phase == RANK_RUNNING && rank->total.rss > 0 && id < accountant->job->size &&
            !root_job_rank_has_ended(accountant->root_job, id))
            report(accountant, id,
                   (struct orted_event){.type = ORTED_SAMPLE,
                                        .sample = {rank->total, rank->threads, rank->processes,
                                                   rank->process_count}});
    }
}

/* A use that is heading for its limit is read again when it would get there. */
static double choose_wait(struct accountant *accountant, double pressure)
{
    double now = loop_now(), rise = pressure - accountant->last_pressure;
    double wait = accountant->last_sweep + accountant->interval - now;
    if (rise > 0)
        wait =
            MIN(wait, MAX((1 - pressure) / rise * (now - accountant->last_judged), FIRST_INTERVAL));
    accountant->last_pressure = pressure;
    accountant->last_judged = now;
    bool lacks_pss = !(accountant->wants & PROBE_PSS) && usage_needs_pss(&accountant->usage);
    return lacks_pss ? 0 : MAX(wait, 0);
}

static void on_swept(void *arg)
{
    struct accountant *accountant = arg;
    struct excess excess;
    sweep_destroy(accountant->sweep);
    accountant->sweep = NULL;
    double pressure = usage_pressure(&accountant->usage, &excess);
    if (pressure > 1)
        on_excess(accountant, &excess);
    accountant->interval = MIN(2 * accountant->interval, accountant->longest_interval);
    watch_after(accountant->timer, choose_wait(accountant, pressure));
}

static bool needs_samples(const struct accountant *accountant)
{
    return !accountant->has_ended &&
           (accountant->usage.ranks || hub_wants(accountant->hub, accountant->family) &
                                           (EVENT_WANTS_SAMPLES | EVENT_WANTS_PROCESSES));
}

static void on_timer(void *arg)
{
    static const struct sweep_handlers handlers = {on_readings, on_swept};
    struct accountant *accountant = arg;
    struct msg_probe probe = {.job = accountant->job->plan.id, .wants = PROBE_RANKS | PROBE_USE};
    struct idset daemons = {0};
    if (!needs_samples(accountant))
        return;
    if (hub_wants(accountant->hub, accountant->family) & EVENT_WANTS_PROCESSES)
        probe.wants |= PROBE_PROCESSES;
    if (usage_needs_pss(&accountant->usage))
        probe.wants |= PROBE_PSS;
    sweep_add_job(&daemons, accountant->job);
    accountant->wants = probe.wants;
    accountant->last_sweep = loop_now();
    accountant->sweep = sweep_start(accountant->root, &daemons, &probe, &handlers, accountant);
}

void accountant_review(struct accountant *accountant)
{
    if (needs_samples(accountant) && !accountant->sweep && !watch_is_pending(accountant->timer))
        watch_after(accountant->timer, accountant->interval);
}

static bool is_own_failure(const struct accountant *accountant, const struct rank_report *news,
                           struct error *words)
{
    return root_job_is_failure_news(accountant->root_job) &&
           report_judge(accountant->job, news, words);
}

/* The rank exits only once the job is ending. */
static void note_abort(struct accountant *accountant, const struct rank_report *news)
{
    struct error words;
    if (accountant->abort_cause || !is_own_failure(accountant, news, &words))
        return;
    accountant->aborter = news->rank;
    accountant->abort_cause = xstrdup(words.text);
}

static void report_exit(const struct accountant *accountant, const struct rank_report *news)
{
    struct error words;
    bool has_exited = news->event == RANK_EXITED;
    struct orted_rank_exit end = {
        .rank = news->rank,
        .program = job_app_of(accountant->job, news->rank),
        .pid = MAX(news->pid, 0),
        .status = has_exited                        ? status_to_code(news->code)
                  : news->event == RANK_NOT_STARTED ? news->code
                                                    : -1,
        .signal = has_exited && WIFSIGNALED(news->code) ? WTERMSIG(news->code) : 0,
        .is_out_of_memory = news->is_out_of_memory,
        .walltime = news->pid > 0 ? news->seconds : 0,
        .cput = news->use.cpu_seconds,
        .max_rss = news->use.peak_rss,
        .read_bytes = news->use.read_bytes,
        .written_bytes = news->use.written_bytes};
    char *cause = is_own_failure(accountant, news, &words) ? words.text : NULL;
    if (accountant->abort_cause && accountant->aborter == news->rank)
        cause = accountant->abort_cause;
    report(accountant, news->rank,
           (struct orted_event){.type = ORTED_RANK_EXIT, .text = cause, .rank_exit = end});
}

void accountant_on_report(struct accountant *accountant, const struct rank_report *news)
{
    struct excess excess;
    if (news->event == RANK_STARTED)
        report(
            accountant, news->rank,
            (struct orted_event){.type = ORTED_RANK_START,
                                 .rank_start = {news->rank, job_app_of(accountant->job, news->rank),
                                                news->pid, news->text, news->node_cpus}});
    if (news->event == RANK_ABORTED)
        note_abort(accountant, news);
    if (usage_note_exit(&accountant->usage, news, &excess))
        on_excess(accountant, &excess);
    if (report_ends_rank(news) && hub_wants(accountant->hub, accountant->family))
        report_exit(accountant, news);
}

void accountant_on_ranks_ended(struct accountant *accountant)
{
    accountant->has_ended = true;
    sweep_destroy(accountant->sweep);
    accountant->sweep = NULL;
    if (accountant->inquest)
        inquest_conclude(accountant->inquest);
}

/* The job's time counts as on its fastest node. */
static void start_walltime(struct accountant *accountant)
{
    const struct job *job = accountant->job;
    for (uint32_t node = 0; node < job->plan.map.node_count; node++) {
        double factor = setting_factor("wallmult", job_node_name(job, node));
        accountant->wall_factor = MAX(accountant->wall_factor, factor);
    }
    accountant->walltime = watch_timer(on_walltime, accountant);
    watch_after(accountant->walltime,
                job->plan.spec.limits.of[RESOURCE_WALLTIME] / accountant->wall_factor);
}

struct accountant *accountant_create(struct daemon *root, struct root_job *job, struct hub *hub,
                                     uint32_t family)
{
    double chosen = setting_seconds("sample_interval");
    struct accountant *accountant = xmalloc(sizeof *accountant);
    *accountant = (struct accountant){.root = root,
                                      .root_job = job,
                                      .job = root_job_placed(job),
                                      .hub = hub,
                                      .family = family,
                                      .started = loop_now(),
                                      .last_judged = loop_now(),
                                      .interval = chosen > 0 ? chosen : FIRST_INTERVAL,
                                      .longest_interval = chosen > 0 ? chosen : USUAL_INTERVAL,
                                      .timer = watch_timer(on_timer, accountant)};
    usage_init(&accountant->usage, accountant->job);
    if (limits_have(&accountant->job->plan.spec.limits, RESOURCE_WALLTIME))
        start_walltime(accountant);
    accountant_review(accountant);
    return accountant;
}

void accountant_destroy(struct accountant *accountant)
{
    if (!accountant)
        return;
    inquest_destroy(accountant->inquest);
    sweep_destroy(accountant->sweep);
    watch_destroy(accountant->timer);
    watch_destroy(accountant->walltime);
    usage_clear(&accountant->usage);
    free(accountant->abort_cause);
    free(accountant);
}
