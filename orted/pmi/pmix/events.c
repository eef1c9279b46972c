/* PMIx events between libpmix and the other nodes of a job. */
#include <stdlib.h>
#include <string.h>

#include "orted/coll/events.h"
#include "orted/pmi/pmix/library.h"

struct raised {
    pmix_proc_t source;
    struct msg_event event;
    struct strv jobs; /* that its custom range names */
};

/* A rank's event is for its own job, and a tool's for the jobs that it names, or else for all. */
static void spread_in(void *arg, const struct services *services)
{
    struct raised *raised = arg;
    const struct job_plan *plan = &services->job->plan;
    struct tree *tree = services->team.tree;
    if (host_find_job(raised->source.nspace)
            ? strcmp(raised->source.nspace, plan->name) != 0
            : raised->jobs.count > 0 && !strv_contains(&raised->jobs, plan->name))
        return;
    raised->event.job = plan->id;
    if (!host_find_job(raised->source.nspace))
        raised->event.source =
            PMIX_RANK_UNDEF; /* or the rank of that number would be passed over */
    if (raised->event.code == PMIX_DEBUGGER_RELEASE && plan->spec.stops_on_exec)
        tree_send(tree, ROOT_DAEMON, MSG_RESUME, &(struct msg_status){.job = plan->id});
    events_spread(&services->team, tree->self, MSG_EVENT, &raised->event);
}

static void spread(void *arg)
{
    struct raised *raised = arg;
    /* That of a job which has just gone is nobody's. */
    if (host_find_job(raised->source.nspace) || !strchr(raised->source.nspace, '@'))
        host_each_job(spread_in, raised);
    message_free(MSG_EVENT, &raised->event);
    strv_clear(&raised->jobs);
    free(raised);
}

static void name_jobs(const pmix_value_t *range, struct strv *jobs)
{
    if (range && range->type == PMIX_PROC)
        strv_add(jobs, range->data.proc->nspace);
    if (!range || range->type != PMIX_DATA_ARRAY || range->data.darray->type != PMIX_PROC)
        return;
    const pmix_proc_t *procs = range->data.darray->array;
    for (size_t i = 0; i < range->data.darray->size; i++)
        if (!strv_contains(jobs, procs[i].nspace))
            strv_add(jobs, procs[i].nspace);
}

/* The library has told this node's clients already. */
pmix_status_t events_on_notify(pmix_status_t code, const pmix_proc_t *source,
                               pmix_data_range_t range, pmix_info_t *info, size_t count,
                               pmix_op_cbfunc_t done, void *arg)
{
    if (range == PMIX_RANGE_RM || range == PMIX_RANGE_LOCAL || range == PMIX_RANGE_PROC_LOCAL)
        return PMIX_OPERATION_SUCCEEDED;
    pmix_data_array_t array = {PMIX_INFO, count, info};
    struct raised raised = {*source, {.code = code, .source = source->rank}, {0}};
    if (!value_pack(&(pmix_value_t){PMIX_DATA_ARRAY, {.darray = &array}}, &raised.event.info))
        return PMIX_ERR_PACK_FAILURE;
    name_jobs(info_find(info, count, PMIX_EVENT_CUSTOM_RANGE), &raised.jobs);
    host_post(spread, xmemdup(&raised, sizeof raised));
    return PMIX_OPERATION_SUCCEEDED;
}

/* An alert that came from another node has a custom range, and must not go back. */
static void on_alert(size_t id, pmix_status_t code, const pmix_proc_t *source, pmix_info_t *info,
                     size_t count, pmix_info_t *results, size_t result_count,
                     pmix_event_notification_cbfunc_fn_t done, void *arg)
{
    if (!info_find(info, count, PMIX_EVENT_CUSTOM_RANGE))
        events_on_notify(code, source, PMIX_RANGE_NAMESPACE, NULL, 0, NULL, NULL);
    done(PMIX_EVENT_ACTION_COMPLETE, NULL, 0, NULL, NULL, arg);
}

static void on_watching(pmix_status_t status, size_t id, void *arg)
{
}

/* The library counts the beats, but tells only this node when they stop. */
void events_watch_heartbeats(void)
{
    static pmix_status_t alert = PMIX_MONITOR_HEARTBEAT_ALERT;
    PMIx_Register_event_handler(&alert, 1, NULL, 0, on_alert, on_watching, NULL);
}

/* Without a custom range the library would tell the clients of all jobs. It must be an array,
 * because Open MPI takes any single process in an event for a dead one. */
static void notify(const struct job *job, pmix_status_t code, uint32_t rank,
                   const pmix_info_t *given, size_t count)
{
    pmix_proc_t source, everyone;
    PMIX_LOAD_PROCID(&source, job->plan.name, rank);
    PMIX_LOAD_PROCID(&everyone, job->plan.name, PMIX_RANK_WILDCARD);
    pmix_data_array_t targets = {PMIX_PROC, 1, &everyone};
    pmix_info_t *info = xcalloc(count + 1, sizeof *info);
    for (size_t i = 0; i < count; i++)
        info[i] = given[i];
    if (!info_find(given, count, PMIX_EVENT_CUSTOM_RANGE))
        info[count++] = (pmix_info_t){.key = PMIX_EVENT_CUSTOM_RANGE,
                                      .value = {PMIX_DATA_ARRAY, {.darray = &targets}}};
    PMIx_Notify_event(code, &source, PMIX_RANGE_CUSTOM, info, count, ignore_result, NULL);
    free(info);
}

void events_deliver(const struct services *services, const struct msg_event *event)
{
    pmix_value_t value = {0};
    if (value_unpack(&event->info, &value) && value.type == PMIX_DATA_ARRAY && value.data.darray)
        notify(services->job, event->code, event->source, value.data.darray->array,
               value.data.darray->size);
    PMIx_Value_destruct(&value);
}

void events_release(const struct services *services)
{
    notify(services->job, PMIX_DEBUGGER_RELEASE, PMIX_RANK_UNDEF, NULL, 0);
}

void events_deliver_death(const struct services *services, uint32_t rank)
{
    pmix_proc_t dead;
    PMIX_LOAD_PROCID(&dead, services->job->plan.name, rank);
    pmix_info_t info = {.key = PMIX_EVENT_AFFECTED_PROC, .value = {PMIX_PROC, {.proc = &dead}}};
    notify(services->job, PMIX_ERR_PROC_TERM_WO_SYNC, rank, &info, 1);
}
