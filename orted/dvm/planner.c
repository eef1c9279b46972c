#include "orted/dvm/planner.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "opal/topo/topo.h"
#include "opal/util/log.h"
#include "orted/dvm/survey.h"
#include "orted/job/settings.h"
#include "orted/odls/hints.h"

static bool nodes_share_host(void)
{
    return strcmp(param_get("plm", ""), "local") == 0;
}

static uint32_t find_host(void *arg, const char *name)
{
    return hosts_index(arg, name);
}

static bool place(struct planner *planner, struct error *err)
{
    struct site site = {&planner->hosts.list, planner->hosts.own, planner->topologies, find_host,
                        &planner->hosts};
    planner->is_placed = true;
    if (!place_job(&planner->mapping, &site, &planner->placement, err))
        return false;
    if (!planner->is_shown && !mapping_is_demanding(&planner->mapping))
        return true;
    if (!atlas_init(&planner->atlas, &planner->mapping, &site, &planner->placement,
                    nodes_share_host(), err))
        return false;
    if (planner->atlas.warning)
        log_error("warning: %s", planner->atlas.warning);
    return true;
}

static bool assume_topology(struct planner *planner, struct error *err)
{
    const char *text = setting_text("topology");
    if (!text)
        return true;
    planner->assumed = topo_from_description(text, err);
    planner->topologies = xcalloc(planner->hosts.list.count, sizeof(hwloc_topology_t));
    for (size_t i = 0; i < planner->hosts.list.count; i++)
        planner->topologies[i] = planner->assumed;
    return planner->assumed != NULL;
}

/* Without any other source, a rank file also says which hosts there are. */
static bool find_hosts(struct planner *planner, struct error *err)
{
    struct hostlist listed = {.origin = xstrdup("the rank file")};
    bool ok = true;
    for (size_t i = 0; i < planner->mapping.count; i++) {
        const struct strv *names = &planner->mapping.lists[i].hosts;
        for (size_t rank = 0; rank < names->count && ok; rank++)
            ok = *names->items[rank] == '+' ||
                 hostlist_add(&listed, &(struct host){.name = names->items[rank], .slots = 1}, err);
    }
    ok = ok && hosts_find(&planner->hosts, &listed, err);
    hostlist_clear(&listed);
    return ok;
}

static enum survey_depth survey_depth(const struct planner *planner)
{
    if (planner->assumed)
        return SURVEY_NOTHING;
    for (size_t i = 0; i < planner->mapping.count; i++)
        if (planner->mapping.policies[i].gpus_per_rank)
            return SURVEY_DEVICES;
    return planner->is_shown || place_needs_topologies(&planner->mapping, &planner->hosts.list)
               ? SURVEY_CPUS
               : SURVEY_NOTHING;
}

/* Where the hardware does not matter, a bad request costs no login, and unused hosts get no
 * daemon. */
bool planner_begin(struct planner *planner, struct job_spec *spec, struct msg_welcome *roster,
                   struct error *err)
{
    *planner = (struct planner){
        .spec = *spec, .is_shown = setting_flag("dry_run") || setting_flag("report_bindings")};
    *spec = (struct job_spec){0};
    if (setting_flag("json") && !planner->is_shown)
        return error_set(err, "--json needs --dry-run or --report-bindings");
    if (!mapping_init(&planner->mapping, &planner->spec, frameworks_rmaps, err) ||
        !find_hosts(planner, err) || !assume_topology(planner, err))
        return false;
    roster->survey = survey_depth(planner);
    if (roster->survey != SURVEY_NOTHING) {
        hosts_number(&planner->hosts, NULL, roster);
        return true;
    }
    if (!place(planner, err))
        return false;
    struct idset used = {0};
    for (uint32_t rank = 0; rank < planner->placement.size && !setting_flag("dry_run"); rank++)
        idset_add(&used, planner->placement.host_of[rank]);
    hosts_number(&planner->hosts, &used, roster);
    idset_clear(&used);
    return true;
}

bool planner_finish(struct planner *planner, struct survey *survey, struct error *err)
{
    if (planner->is_placed)
        return true;
    const hwloc_topology_t *by_daemon = survey_topologies(survey, err);
    if (!by_daemon)
        return false;
    const struct hosts *hosts = &planner->hosts;
    planner->topologies = xcalloc(hosts->list.count, sizeof(hwloc_topology_t));
    for (size_t i = 0; i < hosts->list.count; i++)
        planner->topologies[i] = by_daemon[hosts->daemon_of[i]];
    return place(planner, err);
}

void planner_make_plan(struct planner *planner, const struct daemon *daemon, uint32_t id,
                       struct job_plan *plan)
{
    struct placement *placement = &planner->placement;
    uint32_t universe = setting_number("usize");
    uint64_t secret = 0;
    getentropy(&secret, sizeof secret);
    *plan = (struct job_plan){
        .id = id,
        .name = xasprintf("orted-%016" PRIx64 "@%u", secret, id),
        .spec = planner->spec,
        .cpu_lists = placement->cpu_lists,
        .topology = planner->assumed ? topo_to_xml(planner->assumed) : NULL,
        .universe_size = MAX(universe ? universe : placement->slots, placement->size),
        .nodes_share_host = nodes_share_host(),
    };
    planner->spec = (struct job_spec){0};
    placement->cpu_lists = (struct strv){0};
    for (uint32_t rank = 0; rank < placement->size; rank++)
        placement->host_of[rank] = planner->hosts.daemon_of[placement->host_of[rank]];
    map_build(&plan->map, placement->host_of, placement->size, daemon->roster.host_count);
    hints_decide(plan, survey_devices(daemon->survey));
}

void planner_clear(struct planner *planner)
{
    atlas_clear(&planner->atlas);
    placement_clear(&planner->placement);
    free(planner->topologies);
    if (planner->assumed)
        hwloc_topology_destroy(planner->assumed);
    hosts_clear(&planner->hosts);
    mapping_clear(&planner->mapping);
    dss_free_record(&job_spec_record, &planner->spec);
}
