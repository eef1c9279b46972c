#include "orted/odls/ranks.h"

#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "opal/event/loop.h"
#include "opal/proc/mark.h"
#include "opal/proc/reap.h"
#include "opal/topo/topo.h"
#include "opal/util/env.h"
#include "opal/util/files.h"
#include "orted/odls/program.h"

#define STARTS_PER_TURN 16
#define GROUP_POLL_SECONDS 0.005
#define UNKILLABLE_SECONDS 10

struct rank {
    struct ranks *all;
    uint32_t index;
    enum rank_phase phase;
    enum wireup wireup;
    uint32_t joins;
    pid_t pid;
    double started, seconds;
    int status;
    bool leads_group;   /* else it is in the terminal's */
    bool group_lingers; /* it was told to end, and has, but its group may still be saving */
};

struct ranks {
    const struct job *job;
    struct node_facts *node;
    const struct ranks_hooks *hooks;
    void *arg;
    struct rank *each;
    uint32_t next_to_start, ended, joined, most_joins;
    struct program program; /* that of the next rank */
    char **executables;     /* by program, once it was found */
    char *node_cpus;        /* once a start was reported */
    struct watch *step, *grace;
    int signal; /* the last that told them to end */
    bool may_start, is_ending, was_killed, is_done;
};

static void report(struct rank *rank, enum rank_event event, int code, const char *text)
{
    const struct ranks *all = rank->all;
    struct rank_report report = {.rank = all->job->local[rank->index],
                                 .pid = rank->pid,
                                 .event = (uint8_t)event,
                                 .wireup = (uint8_t)rank->wireup,
                                 .joins = rank->joins,
                                 .code = code,
                                 .seconds = loop_now() - rank->started,
                                 .text = (char *)text,
                                 .node_cpus = event == RANK_STARTED ? all->node_cpus : NULL};
    all->hooks->report(all->arg, rank->index, &report);
}

static void count_joined(struct rank *rank, bool has_joined)
{
    struct ranks *all = rank->all;
    all->joined = has_joined ? all->joined + 1 : all->joined - 1;
    rank->joins += has_joined;
    bool is_news = all->joined == (has_joined ? 1 : 0) || rank->joins > all->most_joins;
    all->most_joins = MAX(all->most_joins, rank->joins);
    if (is_news)
        report(rank, has_joined ? RANK_FIRST_JOINED : RANK_LAST_LEFT, 0, NULL);
}

static void end_rank(struct rank *rank, enum rank_event event, int code, const char *text)
{
    struct ranks *all = rank->all;
    all->hooks->on_exit(all->arg, rank->index);
    rank->phase = RANK_ENDED;
    rank->seconds = rank->pid > 0 ? loop_now() - rank->started : 0;
    rank->status = event == RANK_EXITED ? status_to_code(code) : code;
    if (rank->wireup == WIREUP_JOINED)
        count_joined(rank, false);
    report(rank, event, code, text);
    if (++all->ended == all->job->local_count)
        watch_trigger(all->step);
}

/* Returns whether it has any process. Of the terminal's group, only our own are signalled. */
static bool signal_group(const struct rank *rank, int signal)
{
    return rank->leads_group
               ? kill(-rank->pid, signal) == 0
               : reap_signal_own_in_group(rank->all->job->plan.spec.terminal_group, signal);
}

static void on_exit_status(void *arg, int status)
{
    struct rank *rank = arg;
    /* A shell's background commands ignore SIGINT, so its group gets a signal that it heeds. */
    rank->group_lingers = rank->all->is_ending && signal_group(rank, 0);
    if (rank->group_lingers && rank->all->signal != SIGTERM)
        signal_group(rank, SIGTERM);
    end_rank(rank, RANK_EXITED, status, NULL);
}

/* Returns 0, or the job's exit status. */
static int launch(struct ranks *all, struct rank *rank, struct error *err)
{
    const struct job *job = all->job;
    int status = program_prepare(&all->program, job, rank->index, all->node, err);
    if (status)
        return status;
    char **executable = &all->executables[job_app_of(job, job->local[rank->index])];
    if (!*executable)
        *executable = xstrdup(all->program.path);
    struct rank_io io = {.fds = {-1, -1, -1, -1}};
    status = EXIT_RUNTIME;
    if (all->hooks->open(all->arg, rank->index, &io, err)) {
        /* The kernel's job control then works for the rank as if the shell had started it. */
        pid_t group = io.has_real_stdin ? job->plan.spec.terminal_group : 0;
        rank->leads_group = group == 0;
        status = program_start(&all->program, io.fds, group, &rank->pid, err);
    }
    for (size_t i = 0; i < ARRAY_LEN(io.fds); i++)
        fd_close(&io.fds[i]);
    return status;
}

static void drop_planned(struct ranks *all)
{
    while (all->next_to_start < all->job->local_count)
        end_rank(&all->each[all->next_to_start++], RANK_DROPPED, 0, NULL);
}

static void report_start(struct rank *rank)
{
    struct ranks *all = rank->all;
    if (!all->node_cpus) {
        hwloc_bitmap_t allowed = topo_affinity();
        hwloc_bitmap_list_asprintf(&all->node_cpus, allowed);
        hwloc_bitmap_free(allowed);
    }
    char *cpus = NULL;
    if (all->program.cpus)
        hwloc_bitmap_list_asprintf(&cpus, all->program.cpus);
    report(rank, RANK_STARTED, 0, cpus);
    free(cpus);
}

static void start_next(struct ranks *all)
{
    struct rank *rank = &all->each[all->next_to_start++];
    struct error err;
    rank->started = loop_now();
    int status = launch(all, rank, &err);
    if (status) {
        end_rank(rank, RANK_NOT_STARTED, status, err.text);
        drop_planned(all);
        return;
    }
    rank->phase = RANK_RUNNING;
    reap_watch(rank->pid, on_exit_status, rank);
    all->hooks->on_start(all->arg, rank->index, rank->pid, loop_now() - rank->started);
    if (all->job->plan.spec.is_accounted)
        report_start(rank);
}

static bool any_group_lingers(struct ranks *all)
{
    bool any = false;
    for (uint32_t i = 0; i < all->job->local_count; i++) {
        struct rank *rank = &all->each[i];
        rank->group_lingers = rank->group_lingers && !all->was_killed && signal_group(rank, 0);
        any |= rank->group_lingers;
    }
    return any;
}

static void on_step(void *arg)
{
    struct ranks *all = arg;
    uint32_t count = all->job->local_count;
    for (int i = 0; i < STARTS_PER_TURN && all->may_start && all->next_to_start < count; i++)
        start_next(all);
    if (all->next_to_start == count)
        program_clear(&all->program);
    if (all->next_to_start < count && all->may_start) {
        watch_after(all->step, 0);
    } else if (all->ended == count && any_group_lingers(all)) {
        watch_after(all->step, GROUP_POLL_SECONDS);
    } else if (all->ended == count && !all->is_done) {
        all->is_done = true;
        watch_enable(all->grace, false);
        all->hooks->on_done(all->arg);
    }
}

static void signal_rank(const struct ranks *all, const struct rank *rank, int signal)
{
    /* A rank may have moved to another group. */
    if (getpgid(rank->pid) != (rank->leads_group ? rank->pid : all->job->plan.spec.terminal_group))
        kill(rank->pid, signal);
    signal_group(rank, signal);
}

static void send_signal(struct ranks *all, int signal, bool from_terminal)
{
    for (uint32_t i = 0; i < all->job->local_count; i++) {
        const struct rank *rank = &all->each[i];
        if (rank->phase == RANK_RUNNING && (!from_terminal || rank->leads_group))
            signal_rank(all, rank, signal);
    }
}

static void give_up_on_survivors(struct ranks *all)
{
    for (uint32_t i = 0; i < all->job->local_count; i++) {
        if (all->each[i].phase == RANK_RUNNING) {
            reap_forget(all->each[i].pid);
            end_rank(&all->each[i], RANK_UNKILLABLE, 0, NULL);
        }
    }
}

static void on_grace_over(void *arg)
{
    struct ranks *all = arg;
    if (all->was_killed) {
        give_up_on_survivors(all);
        return;
    }
    all->was_killed = true;
    send_signal(all, SIGKILL, false);
    watch_after(all->grace, UNKILLABLE_SECONDS);
}

void ranks_signal(struct ranks *all, const struct msg_signal *order)
{
    send_signal(all, order->signal, order->from_terminal);
    if (!order->ends_job || all->was_killed || all->is_done)
        return;
    send_signal(all, SIGCONT, false);
    if (!all->is_ending || order->signal == SIGKILL)
        watch_after(all->grace, order->signal == SIGKILL ? 0 : all->job->plan.spec.grace);
    all->is_ending = true;
    all->signal = order->signal;
    drop_planned(all);
}

static struct rank *find_running(struct ranks *all, uint32_t id)
{
    uint32_t index;
    bool runs = job_find_local(all->job, id, &index) && all->each[index].phase == RANK_RUNNING;
    return runs ? &all->each[index] : NULL;
}

void ranks_control(struct ranks *all, const struct msg_control *order)
{
    if (order->count == 0)
        send_signal(all, order->signal, false);
    for (size_t i = 0; i < order->count; i++) {
        const struct rank *rank = find_running(all, order->ranks[i]);
        if (rank)
            signal_rank(all, rank, order->signal);
    }
}

void ranks_note_wireup(struct ranks *all, uint32_t id, enum wireup wireup)
{
    struct rank *rank = find_running(all, id);
    if (!rank)
        return;
    if ((rank->wireup == WIREUP_JOINED) != (wireup == WIREUP_JOINED))
        count_joined(rank, wireup == WIREUP_JOINED);
    rank->wireup = wireup;
}

void ranks_note_abort(struct ranks *all, uint32_t id, int code, const char *text)
{
    struct rank *rank = find_running(all, id);
    if (rank)
        report(rank, RANK_ABORTED, code, text);
}

struct rank_reading ranks_describe(const struct ranks *all, uint32_t local_index)
{
    const struct job *job = all->job;
    const struct rank *rank = &all->each[local_index];
    uint32_t app = job_app_of(job, job->local[local_index]);
    const char *executable = all->executables[app];
    return (struct rank_reading){
        .total = {.name = {job->plan.id, job->local[local_index]},
                  .program = app,
                  .pid = MAX(rank->pid, 0)},
        .host = xstrdup(job_node_name(job, job->node)),
        .executable = xstrdup(executable ? executable : job->plan.spec.apps[app].argv.items[0]),
        .phase = (uint8_t)rank->phase,
        .wireup = (uint8_t)rank->wireup,
        .status = rank->status,
        .seconds = rank->phase == RANK_RUNNING ? loop_now() - rank->started : rank->seconds};
}

void ranks_start(struct ranks *all)
{
    all->may_start = true;
    watch_trigger(all->step);
}

void ranks_resume(struct ranks *all)
{
    all->node->is_released = true;
    send_signal(all, SIGCONT, false);
}

struct ranks *ranks_create(const struct job *job, struct node_facts *node,
                           const struct ranks_hooks *hooks, void *arg)
{
    struct ranks *all = xmalloc(sizeof *all);
    *all = (struct ranks){.job = job,
                          .node = node,
                          .hooks = hooks,
                          .arg = arg,
                          .each = xcalloc(job->local_count, sizeof *all->each),
                          .executables = xcalloc(job->plan.spec.app_count, sizeof(char *)),
                          .step = watch_timer(on_step, all),
                          .grace = watch_timer(on_grace_over, all)};
    for (uint32_t i = 0; i < job->local_count; i++)
        all->each[i] = (struct rank){.all = all, .index = i};
    watch_trigger(all->step);
    return all;
}

/* A stray is still in its rank's process group, or has its mark. */
static bool is_stray(const void *arg, pid_t pid)
{
    const struct ranks *all = arg;
    pid_t group = getpgid(pid);
    for (uint32_t i = 0; i < all->job->local_count; i++)
        if (all->each[i].pid > 0 && all->each[i].pid == group)
            return true;
    return mark_of(pid) - all->node->first_mark < all->job->local_count;
}

void ranks_kill_strays(const struct ranks *all)
{
    if (all->job->local_count > 0)
        reap_kill_orphans(is_stray, all);
}

void ranks_destroy(struct ranks *all)
{
    if (!all)
        return;
    send_signal(all, SIGKILL, false);
    for (uint32_t i = 0; i < all->job->local_count; i++)
        if (all->each[i].phase == RANK_RUNNING)
            reap_forget(all->each[i].pid);
    watch_destroy(all->step);
    watch_destroy(all->grace);
    program_clear(&all->program);
    for (size_t i = 0; i < all->job->plan.spec.app_count; i++)
        free(all->executables[i]);
    free(all->executables);
    free(all->node_cpus);
    free(all->each);
    free(all);
}
