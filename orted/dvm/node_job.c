#include "orted/dvm/node_job.h"

#include <fcntl.h>
#include <stdlib.h>
#include <utlist.h>

#include "opal/util/bytebuf.h"
#include "opal/util/env.h"
#include "opal/util/files.h"
#include "orted/coll/events.h"
#include "orted/dvm/node_job_parts.h"
#include "orted/odls/confine.h"
#include "orted/pmi/host.h"
#include "orted/shm/door.h"

#define FDS_PER_RANK 5 /* three streams, PMI-1 and PMIx */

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

void node_job_add_report(struct node_job *node_job, const struct rank_report *report)
{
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
    node_job_add_report(node_job, report);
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
    host_on_rank_exit(&node_job->services, index);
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

void node_job_drop_branch(struct node_job *node_job, uint32_t child)
{
    const struct team *team = &node_job->services.team;
    for (uint32_t rank = 0; rank < node_job->job->size; rank++)
        if (team_branch(team, rank) == child && !idset_has(&node_job->ended, rank))
            node_job_add_report(node_job,
                                &(struct rank_report){.rank = rank, .event = RANK_DROPPED});
    outflow_on_child_lost(node_job->services.outflow, child);
    inflow_on_child_lost(node_job->inflow, child);
    delivery_on_taken(node_job->delivery, child, CREDIT_CLOSED);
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
    fd_table_grow((size_t)job->local_count * FDS_PER_RANK + 100);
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

static void on_delivered(void *arg)
{
    const struct node_job *node_job = arg;
    ranks_start(node_job->services.ranks);
}

static void on_delivery_progress(void *arg, const char *text)
{
    const struct node_job *node_job = arg;
    node_job->ends.on_progress(node_job->ends.arg, text);
}

static void start_delivery(struct node_job *node_job)
{
    static const struct delivery_handlers handlers = {on_delivered, on_delivery_progress};
    const struct services *services = &node_job->services;
    if (node_job->job->plan.spec.share_count == 0)
        ranks_start(services->ranks);
    else
        node_job->delivery = delivery_start(&services->team, &node_job->stock,
                                            services->node.folder, &handlers, node_job);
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
    start_delivery(node_job);
    IDSET_FOREACH (&daemon->lost_children, child) {
        node_job_drop_branch(node_job, child);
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
    delivery_destroy(node_job->delivery);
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
    if (order->ends_job)
        delivery_stop(node_job->delivery);
}
