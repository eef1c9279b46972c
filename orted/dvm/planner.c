#include "orted/dvm/planner.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "opal/topo/topo.h"
#include "opal/util/secret.h"
#include "orted/dvm/survey.h"
#include "orted/job/settings.h"
#include "orted/odls/hints.h"

#define OPEN_MPI_JOBS 32767 /* it keeps the number after the '@' in 15 bits */

bool planner_init(struct planner *planner, struct cluster *cluster, struct job_spec *spec,
                  struct error *err)
{
    *planner =
        (struct planner){.cluster = cluster,
                         .spec = *spec,
                         .is_shown = setting_flag("dry_run") || setting_flag("report_bindings")};
    *spec = (struct job_spec){0};
    if (!job_spec_is_whole(&planner->spec))
        return error_set(err, "the description of the job is not whole");
    if (setting_flag("json") && !planner->is_shown)
        return error_set(err, "--json needs --dry-run or --report-bindings");
    return mapping_init(&planner->mapping, &planner->spec, frameworks_rmaps, err);
}

bool planner_place(struct planner *planner, const struct site *site, struct error *err)
{
    atlas_clear(&planner->atlas);
    placement_clear(&planner->placement);
    planner->is_placed = true;
    if (!place_job(&planner->mapping, site, &planner->placement, err))
        return false;
    if (!site->busy && !planner->is_shown && !mapping_is_demanding(&planner->mapping))
        return true;
    return atlas_init(&planner->atlas, &planner->mapping, site, &planner->placement,
                      planner->cluster->nodes_share_host, err);
}

static bool place(struct planner *planner, struct error *err)
{
    struct site site = cluster_site(planner->cluster);
    return planner_place(planner, &site, err);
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
    ok = ok && cluster_find(planner->cluster, &listed, err);
    hostlist_clear(&listed);
    return ok;
}

static enum survey_depth survey_depth(const struct planner *planner)
{
    if (planner->cluster->assumed)
        return SURVEY_NOTHING;
    for (size_t i = 0; i < planner->mapping.count; i++)
        if (planner->mapping.policies[i].gpus_per_rank)
            return SURVEY_DEVICES;
    return planner->is_shown ||
                   place_needs_topologies(&planner->mapping, &planner->cluster->hosts.list)
               ? SURVEY_CPUS
               : SURVEY_NOTHING;
}

/* Where the hardware does not matter, a bad request costs no login, and unused hosts get no
 * daemon. */
bool planner_choose_daemons(struct planner *planner, struct msg_welcome *roster, struct error *err)
{
    if (!find_hosts(planner, err))
        return false;
    roster->survey = (uint8_t)survey_depth(planner);
    if (roster->survey != SURVEY_NOTHING) {
        hosts_number(&planner->cluster->hosts, NULL, roster);
        return true;
    }
    if (!place(planner, err))
        return false;
    struct idset used = {0};
    for (uint32_t rank = 0; rank < planner->placement.size && !setting_flag("dry_run"); rank++)
        idset_add(&used, planner->placement.host_of[rank]);
    hosts_number(&planner->cluster->hosts, &used, roster);
    idset_clear(&used);
    return true;
}

bool planner_finish(struct planner *planner, struct survey *survey, struct error *err)
{
    return planner->is_placed ||
           (cluster_learn_hardware(planner->cluster, survey, err) && place(planner, err));
}

/* Open MPI knows a family by the part before the '@'. */
static char *make_name(const char *parent, uint32_t id)
{
    uint32_t number = (id - 1) % OPEN_MPI_JOBS + 1;
    if (parent)
        return xasprintf("%.*s@%u", (int)strcspn(parent, "@"), parent, number);
    uint64_t secret = 0;
    secret_fill(&secret, sizeof secret);
    return xasprintf("orted-%016" PRIx64 "@%u", secret, number);
}

void planner_make_plan(struct planner *planner, const struct daemon *daemon, uint32_t id,
                       struct job_plan *plan)
{
    struct placement *placement = &planner->placement;
    uint32_t universe = setting_number("usize");
    *plan = (struct job_plan){
        .id = id,
        .name = make_name(planner->spec.parent, id),
        .spec = planner->spec,
        .cpu_lists = placement->cpu_lists,
        .topology = planner->cluster->assumed ? topo_to_xml(planner->cluster->assumed) : NULL,
        .universe_size = MAX(universe ? universe : placement->slots, placement->size),
        .nodes_share_host = planner->cluster->nodes_share_host,
    };
    planner->spec = (struct job_spec){0};
    placement->cpu_lists = (struct strv){0};
    for (uint32_t rank = 0; rank < placement->size; rank++)
        placement->host_of[rank] = planner->cluster->hosts.daemon_of[placement->host_of[rank]];
    map_build(&plan->map, placement->host_of, placement->size, daemon->roster.host_count);
    hints_decide(plan, survey_devices(daemon->survey), daemon->roster.host_count == 1);
}

void planner_clear(struct planner *planner)
{
    atlas_clear(&planner->atlas);
    placement_clear(&planner->placement);
    mapping_clear(&planner->mapping);
    dss_free_record(&job_spec_record, &planner->spec);
}
