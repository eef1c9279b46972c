#include "orted/dvm/family.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "opal/util/env.h"
#include "opal/util/files.h"
#include "orted/job/settings.h"
#include "orted/odls/environment.h"

static void describe_app(struct app *app, const struct app *caller, bool is_bound)
{
    struct strv given = app->env;
    app->env = (struct strv){0};
    strv_add_all(&app->env, &caller->env);
    environment_add_from_parent(&app->env, &given);
    strv_clear(&given);
    strv_add_all(&app->inherited, &caller->inherited);
    char *folder = app->folder ? path_join(caller->folder, app->folder) : xstrdup(caller->folder);
    free(app->folder);
    app->folder = folder;
    if (!is_bound && !app->wishes.bind_to)
        app->wishes.bind_to = xstrdup("none");
}

/* Outside a DVM the parent's ranks have divided all the CPUs among them. */
void family_describe_child(const struct submission *parent, struct msg_spawn *request,
                           struct msg_submit *child)
{
    const struct job *job = root_job_placed(parent->job);
    struct job_spec shape = job->plan.spec;
    shape.apps = request->spec.apps;
    shape.app_count = request->spec.app_count;
    shape.keys = request->spec.keys;
    shape.parent = job->plan.name;
    shape.parent_rank = request->rank;
    shape.stdin_rank = STDIN_NONE;
    shape.terminal_group = 0;
    shape.timeout = 0; /* the leader's holds for all */
    shape.limits.given &= (uint8_t) ~(1 << RESOURCE_WALLTIME);
    shape.share_count = 0;
    shape.oversubscribe = true;
    shape.stops_on_exec = shape.stops_in_init = false;
    const struct app *caller = &job->plan.spec.apps[job_app_of(job, request->rank)];
    for (size_t i = 0; i < shape.app_count; i++)
        describe_app(&shape.apps[i], caller, job->plan.busy_cpus.count > 0);
    dss_copy_record(&job_spec_record, &child->spec, &shape);
    strv_add_all(&child->settings, &parent->settings);
    env_set(&child->settings, "report_bindings", "no");
    env_set(&child->settings, "json", "no");
}

/* Hosts that got no daemon at the launch are out of reach. */
static struct load *measure_loads(const struct queue *queue, const struct submission *child)
{
    const struct hosts *hosts = &child->planner.cluster->hosts;
    const struct daemon *daemon = child->daemon;
    uint32_t *ranks_on = xcalloc(daemon->roster.host_count, sizeof *ranks_on);
    for (const struct submission *each = queue->jobs; each; each = each->next) {
        const struct job *job = root_job_placed(each->job);
        for (uint32_t rank = 0; job && rank < job->size; rank++)
            ranks_on[job_daemon_of(job, rank)] += !root_job_rank_has_ended(each->job, rank);
    }
    struct load *loads = xcalloc(hosts->list.count, sizeof *loads);
    for (uint32_t i = 0; i < hosts->list.count; i++) {
        uint32_t id = hosts->daemon_of[i];
        loads[i] =
            (struct load){ranks_on[id], ranks_on[id], 0, id == ROOT_DAEMON && i != hosts->own};
        loads[i].is_lost |= daemon_is_lost(daemon, id);
    }
    free(ranks_on);
    return loads;
}

/* It may share slots with its relatives, who are often about to exit, but must fit by itself. */
static bool check_size(const struct planner *planner, struct error *err)
{
    const struct hostlist *list = &planner->cluster->hosts.list;
    uint64_t slots = 0, size = job_spec_size(&planner->spec);
    for (size_t i = 0; i < list->count; i++)
        slots += list->hosts[i].slots ? list->hosts[i].slots : JOB_MAX_RANKS;
    return size <= slots || setting_flag("oversubscribe") ||
           error_set(err,
                     "%" PRIu64 " ranks need as many slots, but %s gives %" PRIu64
                     "; use --oversubscribe",
                     size, list->origin, slots);
}

bool family_place_child(struct queue *queue, struct submission *child, struct error *err)
{
    struct planner *planner = &child->planner;
    param_overlay(&child->settings);
    bool fits = check_size(planner, err) && job_spec_check_bytes(&planner->spec, err);
    param_overlay(NULL);
    if (!fits)
        return false;
    if (queue->ledger.cluster)
        return ledger_could_fit(&queue->ledger, planner, err) &&
               (ledger_take(&queue->ledger, planner, &child->lease) ||
                error_set(err, "other jobs hold what it needs"));
    if (!planner->cluster->topologies &&
        place_needs_topologies(&planner->mapping, &planner->cluster->hosts.list))
        return error_set(err, "its placement depends on the hardware, which needs a DVM");
    struct site site = cluster_site(planner->cluster);
    struct load *loads = measure_loads(queue, child);
    site.loads = loads;
    bool ok = planner_place(planner, &site, err);
    free(loads);
    return ok;
}

void family_interrupt(const struct queue *queue, const struct submission *member,
                      const struct msg_signal *request)
{
    member->leader->is_ending |= request->ends_job; /* each gets this signal, and no other */
    for (const struct submission *each = queue->jobs; each; each = each->next)
        if (each->leader == member->leader)
            root_job_interrupt(each->job, request);
}

void family_hurry(const struct queue *queue, const struct submission *member)
{
    for (const struct submission *each = queue->jobs; each; each = each->next)
        if (each->leader == member->leader)
            root_job_hurry(each->job);
}

void family_end(const struct queue *queue, struct submission *member, int status)
{
    struct submission *leader = member->leader;
    if (leader->is_ending)
        return;
    leader->is_ending = true;
    if (!leader->status)
        leader->status = status;
    for (const struct submission *each = queue->jobs; each; each = each->next)
        if (each->leader == leader && each != member)
            root_job_fail(each->job, status, NULL);
}

bool family_has_children(const struct queue *queue, const struct submission *leader)
{
    for (const struct submission *each = queue->jobs; each; each = each->next)
        if (each->leader == leader && each != leader)
            return true;
    return false;
}
