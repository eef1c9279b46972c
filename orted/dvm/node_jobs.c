#include "orted/dvm/node_jobs.h"

#include <utlist.h>

#include "orted/coll/events.h"
#include "orted/dvm/node_job_parts.h"
#include "orted/pmi/host.h"

static void resume(struct node_job *node_job, const struct msg_status *order)
{
    const struct services *services = &node_job->services;
    tree_send_down(node_job->daemon->tree, &services->team.children, MSG_RESUME, order);
    if (node_job->job->plan.spec.stops_on_exec)
        ranks_resume(services->ranks);
    if (node_job->job->plan.spec.stops_in_init)
        host_resume(services);
}

static void dispatch_stream(struct node_job *node_job, const struct envelope *envelope,
                            union message *message)
{
    const struct services *services = &node_job->services;
    uint32_t from = envelope->from;
    switch (envelope->type) {
    case MSG_OUTPUT:
        outflow_on_output(services->outflow, from, &message->output);
        break;
    case MSG_OUTPUT_END:
        outflow_on_end(services->outflow, from, &message->credit);
        break;
    case MSG_OUTPUT_CREDIT:
        outflow_on_credit(services->outflow, &message->credit);
        break;
    case MSG_STDIN:
        inflow_on_data(node_job->inflow, &message->input);
        break;
    case MSG_SHARE:
        delivery_on_data(node_job->delivery, &message->input.data);
        break;
    case MSG_SHARE_TAKEN:
        delivery_on_taken(node_job->delivery, from, message->credit.bytes);
        break;
    case MSG_STDIN_TAKEN:
        inflow_on_taken(node_job->inflow, from, &message->credit);
        break;
    default:
        break;
    }
}

static void dispatch(struct node_job *node_job, const struct envelope *envelope,
                     union message *message)
{
    struct services *services = &node_job->services;
    uint32_t from = envelope->from;
    switch (envelope->type) {
    case MSG_SIGNAL:
        node_job_signal(node_job, &message->signal);
        break;
    case MSG_RESUME:
        resume(node_job, &message->status);
        break;
    case MSG_REPORTS:
        for (size_t i = 0; i < message->reports.count; i++)
            node_job_add_report(node_job, &message->reports.reports[i]);
        break;
    case MSG_CONTRIBUTION:
        collectives_on_contribution(services->collectives, from, &message->collective);
        break;
    case MSG_RELEASE:
        collectives_on_release(services->collectives, &message->collective);
        break;
    case MSG_MODEX_REQUEST:
        modex_on_request(services->modex, from, &message->modex);
        break;
    case MSG_KIN_ANSWER:
        outflow_expect_company(services->outflow);
        kin_on_answer(&services->kin, &message->kin_answer);
        break;
    case MSG_MODEX_REPLY:
        modex_on_reply(services->modex, &message->modex);
        break;
    case MSG_NAME_REQUEST:
        names_on_request(services->names, &message->names);
        break;
    case MSG_NAME_REPLY:
        names_on_reply(services->names, &message->names);
        break;
    case MSG_EVENT:
        events_spread(&services->team, from, MSG_EVENT, message);
        host_tell_event(services, &message->event);
        break;
    case MSG_CONTROL:
        events_spread(&services->team, from, MSG_CONTROL, message);
        ranks_control(services->ranks, &message->control);
        break;
    case MSG_DEATHS:
        events_spread(&services->team, from, MSG_DEATHS, message);
        host_tell_deaths(services, &message->deaths);
        break;
    default:
        dispatch_stream(node_job, envelope, message);
    }
}

void node_jobs_on_message(struct daemon *daemon, const struct envelope *envelope,
                          union message *message)
{
    struct node_job *node_job = envelope->type > MSG_LAUNCH ? daemon->jobs : NULL;
    while (node_job && node_job->job->plan.id != message->job)
        node_job = node_job->next;
    if (node_job && envelope->type == MSG_FREE)
        node_job_free(node_job);
    else if (node_job)
        dispatch(node_job, envelope, message);
    else if (envelope->type == MSG_MODEX_REQUEST)
        modex_refuse(daemon->tree, envelope->from, &message->modex);
}

void node_jobs_read(const struct daemon *daemon, const struct msg_probe *probe,
                    struct bytebuf *readings)
{
    bool samples = probe->wants & (PROBE_USE | PROBE_PSS | PROBE_PROCESSES | PROBE_STACKS);
    if (samples)
        sensors_begin_sweep();
    for (const struct node_job *each = daemon->jobs; each; each = each->next) {
        if (probe->job && probe->job != each->job->plan.id)
            continue;
        for (uint32_t i = 0; i < each->job->local_count; i++) {
            struct rank_reading reading = ranks_describe(each->services.ranks, i);
            reading.is_in_fence = probe->wants & PROBE_FENCES && pmi1_is_in_barrier(each->pmi1, i);
            if (samples && each->sensor)
                sensor_read(each->sensor, i, probe->wants, &reading);
            bytebuf_add(readings, &reading, sizeof reading);
        }
    }
}

void node_jobs_list_segments(const struct daemon *daemon, struct bytebuf *listings)
{
    for (const struct node_job *each = daemon->jobs; each; each = each->next)
        stock_list(&each->stock, listings);
}

void node_jobs_list_finished(const struct daemon *daemon, struct msg_lost *lost)
{
    struct bytebuf ids = {0};
    for (const struct node_job *each = daemon->jobs; each; each = each->next)
        if (!outflow_awaits(each->services.outflow, lost->daemon))
            bytebuf_add(&ids, &each->job->plan.id, sizeof(uint32_t));
    lost->finished_jobs = (uint32_t *)ids.data;
    lost->finished_count = ids.size / sizeof(uint32_t);
}

void node_jobs_on_child_lost(struct daemon *daemon, uint32_t child)
{
    struct node_job *node_job;
    LL_FOREACH (daemon->jobs, node_job) {
        node_job_drop_branch(node_job, child);
    }
}

void node_jobs_on_daemon_lost(struct daemon *daemon, uint32_t lost)
{
    struct node_job *node_job;
    LL_FOREACH (daemon->jobs, node_job) {
        modex_on_daemon_lost(node_job->services.modex, lost);
    }
}

void node_jobs_fail(struct daemon *daemon, const char *why)
{
    struct error err;
    error_set(&err, "the daemon on %s %s", daemon_name(daemon, daemon->tree->self), why);
    struct node_job *node_job;
    LL_FOREACH (daemon->jobs, node_job) {
        team_fail(&node_job->services.team, err.text);
    }
}
