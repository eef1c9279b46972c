#include "orted/dvm/node_job.h"

#include <fcntl.h>
#include <stdlib.h>
#include <utlist.h>

#include "opal/util/bytebuf.h"
#include "opal/util/env.h"
#include "opal/util/files.h"
#include "orted/coll/events.h"
#include "orted/iof/inflow.h"
#include "orted/odls/confine.h"
#include "orted/pmi/host.h"
#include "orted/pmi/pmi1.h"
#include "orted/sensor/sensor.h"
#include "orted/shm/broker.h"
#include "orted/shm/door.h"

#define FDS_PER_RANK 5 /* three streams, PMI-1 and PMIx */

struct node_job {
    struct daemon *daemon;
    struct job *job;
    struct job_ends ends;
    struct services services;
    struct inflow *inflow;
    struct pmi1 *pmi1;
    struct stock stock;
    struct broker *broker;
    struct sensor *sensor; /* NULL if no rank can start here */
    char *cannot_host;     /* why no rank can start here */

    struct idset ended;     /* ranks here and below */
    struct bytebuf reports; /* of struct rank_report, to be passed up together */
    struct watch *pass_up;
    struct node_job *next;
};

static struct msg_reports take_reports(struct node_job *node_job)
{
    struct msg_reports batch = {node_job->job->plan.id,
                                (struct rank_report *)node_job->reports.data,
                                node_job->reports.size / sizeof(struct rank_report)};
    node_job->reports = (struct bytebuf){0};
    return batch;
}

/* The root hears of an ending before anything that follows from it. */
static void pass_reports_up(void *arg)
{
    struct node_job *node_job = arg;
    struct msg_reports batch = take_reports(node_job);
    if (node_job->ends.on_reports)
        node_job->ends.on_reports(node_job->ends.arg, &batch);
    else
        tree_send_up(node_job->daemon->tree, MSG_REPORTS, &batch);
    events_announce_deaths(&node_job->services.team, &batch);
    message_free(MSG_REPORTS, &batch);
    collectives_on_ranks_ended(node_job->services.collectives);
    modex_on_ranks_ended(node_job->services.modex);
    names_on_ranks_ended(node_job->services.names);
}

static void add_report(void *arg, const struct rank_report *report)
{
    struct node_job *node_job = arg;
    if (report->rank >= node_job->job->size)
        return;
    if (report_ends_rank(report))
        idset_add(&node_job->ended, report->rank);
    struct rank_report copy;
    dss_copy_record(&rank_report_record, &copy, report);
    bytebuf_add(&node_job->reports, &copy, sizeof copy);
    watch_trigger(node_job->pass_up);
}

static void add_local_report(void *arg, uint32_t index, struct rank_report *report)
{
    struct node_job *node_job = arg;
    if (report->event == RANK_EXITED)
        sensor_on_exit(node_job->sensor, index, report);
    add_report(node_job, report);
}

static bool open_rank(void *arg, uint32_t index, struct rank_io *io, struct error *err)
{
    struct node_job *node_job = arg;
    if (node_job->cannot_host)
        return error_set(err, "%s", node_job->cannot_host);
    io->has_real_stdin = inflow_is_direct(node_job->inflow, index);
    io->fds[0] = inflow_open_rank(node_job->inflow, index, err);
    if (io->fds[0] < 0 || !outflow_open_rank(node_job->services.outflow, index, &io->fds[1], err))
        return false;
    io->fds[3] = pmi1_open_rank(node_job->pmi1, index, err);
    return io->fds[3] >= 0;
}

static void on_rank_start(void *arg, uint32_t index, pid_t pid, double age)
{
    const struct node_job *node_job = arg;
    broker_on_rank_start(node_job->broker, index, pid);
    sensor_on_start(node_job->sensor, index, pid, age);
}

static void on_rank_exit(void *arg, uint32_t index)
{
    struct node_job *node_job = arg;
    host_catch_up();
    broker_on_rank_exit(node_job->broker, index);
    pmi1_on_rank_exit(node_job->pmi1, index);
    inflow_on_rank_exit(node_job->inflow, index);
    outflow_on_rank_exit(node_job->services.outflow, index);
}

static void on_ranks_done(void *arg)
{
    const struct node_job *node_job = arg;
    outflow_on_ranks_done(node_job->services.outflow);
}

/* Once there are threads, each doubling of the descriptor table stalls for milliseconds. */
static void grow_descriptor_table(const struct job *job)
{
    int fd = fcntl(0, F_DUPFD_CLOEXEC, (int)(job->local_count * FDS_PER_RANK + 100));
    fd_close(&fd);
}

static void drop_branch(struct node_job *node_job, uint32_t child)
{
    const struct team *team = &node_job->services.team;
    for (uint32_t rank = 0; rank < node_job->job->size; rank++)
        if (team_branch(team, rank) == child && !idset_has(&node_job->ended, rank))
            add_report(node_job, &(struct rank_report){.rank = rank, .event = RANK_DROPPED});
    outflow_on_child_lost(node_job->services.outflow, child);
    inflow_on_child_lost(node_job->inflow, child);
}

static bool start_sensor(struct node_job *node_job, struct error *err)
{
    const struct job *job = node_job->job;
    struct node_facts *node = &node_job->services.node;
    bool wants_cgroups = job->plan.spec.is_accounted && job->local_count > 0;
    const struct pstat_component *pstat = frameworks_pstat(wants_cgroups, err);
    if (!pstat)
        return false;
    char *home = wants_cgroups && pstat->find_home ? pstat->find_home() : NULL;
    if (home)
        node->cgroup = confine_make_cgroups(job, home, node_job->daemon->folder);
    free(home);
    node_job->sensor = sensor_create(job, pstat, node->first_mark, node->cgroup);
    return true;
}

static bool start_broker(struct node_job *node_job, struct error *err)
{
    struct node_facts *node = &node_job->services.node;
    node_job->stock = (struct stock){.job = node_job->job, .shmem = frameworks_shmem(err)};
    node_job->broker = broker_create(&node_job->stock, node->first_mark, node->is_oversubscribed);
    const char *door = node_job->job->local_count ? door_open(node_job->daemon->folder) : NULL;
    if (door)
        env_set(&node->server_env, BROKER_VARIABLE, "%s", door);
    return node_job->stock.shmem != NULL;
}

static void start_services(struct node_job *node_job)
{
    static const struct ranks_hooks hooks = {open_rank, on_rank_start, on_rank_exit,
                                             add_local_report, on_ranks_done};
    const struct job *job = node_job->job;
    struct services *services = &node_job->services;
    const struct team *team = &services->team;
    struct error err;
    grow_descriptor_table(job);
    bool can_host = node_facts_init(&services->node, job, node_job->daemon->folder, &err) &&
                    start_sensor(node_job, &err);
    can_host &= start_broker(node_job, can_host ? &err : &(struct error){""});
    services->outflow = outflow_create(team, node_job->ends.outlet);
    services->collectives = collectives_create(team, &node_job->ended);
    services->modex = modex_create(team, &node_job->ended, host_look_up_rank, services);
    services->names = names_create(team, &node_job->ended, &node_job->daemon->directory);
    services->kin.team = team;
    services->ranks = ranks_create(job, &services->node, &hooks, node_job);
    node_job->inflow = inflow_create(team, node_job->ends.stdin_fd, node_job->ends.stdin_copy_fd);
    node_job->pmi1 = pmi1_create(services);
    if (!can_host || !host_add_job(services, &err))
        node_job->cannot_host = xstrdup(err.text);
}

struct node_job *node_job_launch(struct daemon *daemon, struct job *job,
                                 const struct job_ends *ends)
{
    struct node_job *node_job = xmalloc(sizeof *node_job);
    *node_job = (struct node_job){
        .daemon = daemon,
        .job = job,
        .ends = ends ? *ends : (struct job_ends){.stdin_fd = -1, .stdin_copy_fd = -1},
        .services = {.job = job},
        .pass_up = watch_timer(pass_reports_up, node_job),
    };
    LL_PREPEND(daemon->jobs, node_job);
    team_init(&node_job->services.team, daemon->tree, job);
    tree_send_down(daemon->tree, &node_job->services.team.children, MSG_LAUNCH, &job->plan);
    start_services(node_job);
    IDSET_FOREACH (&daemon->lost_children, child) {
        drop_branch(node_job, child);
    }
    return node_job;
}

void node_job_destroy(struct node_job *node_job)
{
    struct services *services = &node_job->services;
    LL_DELETE(node_job->daemon->jobs, node_job);
    ranks_destroy(services->ranks);
    sensor_destroy(node_job->sensor);
    modex_destroy(services->modex);
    kin_clear(&services->kin);
    names_destroy(services->names);
    collectives_destroy(services->collectives);
    host_remove_job(services, node_job->daemon->is_stopping);
    broker_destroy(node_job->broker);
    stock_clear(&node_job->stock);
    pmi1_destroy(node_job->pmi1);
    inflow_destroy(node_job->inflow);
    outflow_destroy(services->outflow);
    team_clear(&services->team);
    node_facts_clear(&services->node);

    struct msg_reports unsent = take_reports(node_job);
    message_free(MSG_REPORTS, &unsent);
    watch_destroy(node_job->pass_up);
    idset_clear(&node_job->ended);
    free(node_job->cannot_host);
    job_destroy(node_job->job);
    free(node_job);
}

void node_job_free(struct node_job *node_job)
{
    const struct services *services = &node_job->services;
    tree_send_down(node_job->daemon->tree, &services->team.children, MSG_FREE,
                   &(struct msg_status){.job = node_job->job->plan.id});
    ranks_kill_strays(services->ranks);
    folder_remove(AT_FDCWD, services->node.folder);
    node_job_destroy(node_job);
}

void node_job_signal_here(struct node_job *node_job, const struct msg_signal *order)
{
    ranks_signal(node_job->services.ranks, order);
}

void node_job_signal(struct node_job *node_job, const struct msg_signal *order)
{
    tree_send_down(node_job->daemon->tree, &node_job->services.team.children, MSG_SIGNAL, order);
    node_job_signal_here(node_job, order);
}

static void resume(struct node_job *node_job, const struct msg_status *order)
{
    const struct services *services = &node_job->services;
    tree_send_down(node_job->daemon->tree, &services->team.children, MSG_RESUME, order);
    if (node_job->job->plan.spec.stops_on_exec)
        ranks_resume(services->ranks);
    if (node_job->job->plan.spec.stops_in_init)
        host_resume(services);
}

static void dispatch_stdio(struct node_job *node_job, const struct envelope *envelope,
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
            add_report(node_job, &message->reports.reports[i]);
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
        dispatch_stdio(node_job, envelope, message);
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

bool node_jobs_are_done_with(const struct daemon *daemon, uint32_t child)
{
    const struct node_job *node_job;
    LL_FOREACH (daemon->jobs, node_job) {
        if (outflow_awaits(node_job->services.outflow, child))
            return false;
    }
    return daemon->jobs != NULL;
}

void node_jobs_on_child_lost(struct daemon *daemon, uint32_t child)
{
    struct node_job *node_job;
    LL_FOREACH (daemon->jobs, node_job) {
        drop_branch(node_job, child);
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
