#include "orted/dvm/ledger.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "opal/topo/topo.h"

struct lease_item {
    uint32_t host;
    uint32_t slots;
    struct holding holding;
    char *busy_cpus, *busy_gpus; /* what others held there before */
};

static const struct host *host_at(const struct ledger *ledger, size_t index)
{
    return &ledger->cluster->hosts.list.hosts[index];
}

static uint32_t free_on(const struct ledger *ledger, size_t host)
{
    uint32_t slots = host_at(ledger, host)->slots;
    return ledger->loads[host].is_lost ? 0 : slots - MIN(slots, ledger->loads[host].ranks);
}

void ledger_init(struct ledger *ledger, struct cluster *cluster)
{
    struct hostlist *list = &cluster->hosts.list;
    *ledger = (struct ledger){.cluster = cluster,
                              .loads = xcalloc(list->count, sizeof(struct load)),
                              .busy = xcalloc(list->count, sizeof(struct holding)),
                              .idle_loads = xcalloc(list->count, sizeof(struct load)),
                              .idle_busy = xcalloc(list->count, sizeof(struct holding))};
    free(list->origin);
    list->origin = xstrdup("the DVM");
    for (size_t i = 0; i < list->count; i++) {
        if (!list->hosts[i].slots)
            list->hosts[i].slots = topo_cores(cluster->topologies[i]);
        ledger->free_slots += list->hosts[i].slots;
        ledger->busy[i].cpus = must_have(hwloc_bitmap_alloc());
        ledger->idle_busy[i].cpus = must_have(hwloc_bitmap_alloc());
    }
}

void ledger_clear(struct ledger *ledger)
{
    for (size_t i = 0; ledger->cluster && i < ledger->cluster->hosts.list.count; i++) {
        hwloc_bitmap_free(ledger->busy[i].cpus);
        strv_clear(&ledger->busy[i].gpus);
        hwloc_bitmap_free(ledger->idle_busy[i].cpus);
    }
    free(ledger->loads);
    free(ledger->busy);
    free(ledger->idle_loads);
    free(ledger->idle_busy);
}

void ledger_lose_host(struct ledger *ledger, uint32_t host)
{
    ledger->free_slots -= free_on(ledger, host);
    ledger->loads[host].is_lost = ledger->idle_loads[host].is_lost = true;
}

static bool oversubscribes(const struct planner *planner)
{
    for (size_t i = 0; i < planner->mapping.count; i++)
        if (planner->mapping.policies[i].oversubscribes)
            return true;
    return false;
}

/* With more slots than cores, the user has asked for jobs to share them. */
static bool has_core_for_each_slot(const struct ledger *ledger, size_t host)
{
    const struct cluster *cluster = ledger->cluster;
    return !cluster->nodes_share_host &&
           host_at(ledger, host)->slots <= topo_cores(cluster->topologies[host]);
}

/* A job's own -H brings its own counts, and binding may find less room than placing did. */
static bool place(const struct ledger *ledger, struct planner *planner, const struct load *loads,
                  const struct holding *busy, struct error *err)
{
    struct site site = cluster_site(ledger->cluster);
    site.loads = loads;
    site.busy = busy;
    if (!planner_place(planner, &site, err))
        return false;
    for (size_t i = 0; i < planner->atlas.host_count && !oversubscribes(planner); i++) {
        const struct atlas_host *host = &planner->atlas.hosts[i];
        uint32_t slots = host_at(ledger, i)->slots;
        if (host->count > 0 && host->count + loads[i].ranks > slots)
            return error_set(err,
                             "%u ranks would run on %s, where the DVM has %u slots; use fewer, "
                             "or --oversubscribe",
                             host->count, host->name, slots);
        if (host->count > 0 && host->seating->is_crowded && loads[i].ranks > 0 &&
            has_core_for_each_slot(ledger, i))
            return error_set(err, "%s has too few free cores", host->name);
    }
    return true;
}

bool ledger_could_fit(const struct ledger *ledger, struct planner *planner, struct error *err)
{
    return place(ledger, planner, ledger->idle_loads, ledger->idle_busy, err);
}

/* A rank with the cores of several slots fills those, and one that wants more than there are, all.
 */
static struct lease_item measure(const struct ledger *ledger, uint32_t index,
                                 const struct atlas_host *host)
{
    struct lease_item item = {
        .host = index, .slots = host->count, .holding.cpus = must_have(hwloc_bitmap_alloc())};
    for (uint32_t i = 0; i < host->count; i++) {
        const struct seat *seat = &host->seating->seats[i];
        if (seat->cpus)
            hwloc_bitmap_or(item.holding.cpus, item.holding.cpus, seat->cpus);
        strv_add_all(&item.holding.gpus, &seat->gpus);
    }
    hwloc_bitmap_andnot(item.holding.cpus, item.holding.cpus, ledger->busy[index].cpus);
    int cores =
        hwloc_get_nbobjs_inside_cpuset_by_type(host->topology, item.holding.cpus, HWLOC_OBJ_CORE);
    uint32_t width =
        units_per_slot(host_at(ledger, index)->cpus_per_slot, topo_cores(host->topology),
                       hwloc_topology_get_topology_cpuset(host->topology));
    uint32_t filled =
        host->seating->is_crowded ? UINT32_MAX : howmany((uint32_t)MAX(cores, 0), width);
    if (has_core_for_each_slot(ledger, index))
        item.slots = MAX(host->count, MIN(filled, free_on(ledger, index)));
    return item;
}

static void hold(struct ledger *ledger, struct lease *lease, struct lease_item item)
{
    struct holding *busy = &ledger->busy[item.host];
    hwloc_bitmap_list_asprintf(&item.busy_cpus, busy->cpus);
    item.busy_gpus = strv_join(&busy->gpus, ",");
    lease->items = xreallocarray(lease->items, lease->count + 1, sizeof item);
    lease->items[lease->count++] = item;

    ledger->free_slots -= free_on(ledger, item.host);
    ledger->loads[item.host].ranks += item.slots;
    ledger->free_slots += free_on(ledger, item.host);
    hwloc_bitmap_or(busy->cpus, busy->cpus, item.holding.cpus);
    strv_add_all(&busy->gpus, &item.holding.gpus);
}

bool ledger_take(struct ledger *ledger, struct planner *planner, struct lease *lease)
{
    if (job_spec_size(&planner->spec) > ledger->free_slots && !oversubscribes(planner))
        return false;
    if (!place(ledger, planner, ledger->loads, ledger->busy, &(struct error){""}))
        return false;
    for (uint32_t i = 0; i < planner->atlas.host_count; i++)
        if (planner->atlas.hosts[i].count > 0)
            hold(ledger, lease, measure(ledger, i, &planner->atlas.hosts[i]));
    return true;
}

void lease_add_to_plan(const struct lease *lease, const struct hosts *hosts, struct job_plan *plan)
{
    size_t *item_of = xcalloc(hosts->list.count + 1, sizeof *item_of); /* by daemon */
    for (size_t i = 0; i < lease->count; i++)
        item_of[hosts->daemon_of[lease->items[i].host]] = i;
    for (uint32_t node = 0; node < plan->map.node_count; node++) {
        const struct lease_item *item = &lease->items[item_of[plan->map.daemons[node]]];
        strv_add(&plan->busy_cpus, item->busy_cpus);
        strv_add(&plan->busy_gpus, item->busy_gpus);
    }
    free(item_of);
}

static void release(struct ledger *ledger, const struct lease_item *item)
{
    struct holding *busy = &ledger->busy[item->host];
    ledger->free_slots -= free_on(ledger, item->host);
    ledger->loads[item->host].ranks -= item->slots;
    ledger->free_slots += free_on(ledger, item->host);
    hwloc_bitmap_andnot(busy->cpus, busy->cpus, item->holding.cpus);
    struct strv kept = {0};
    for (size_t i = 0; i < busy->gpus.count; i++)
        if (!strv_contains(&item->holding.gpus, busy->gpus.items[i]))
            strv_add(&kept, busy->gpus.items[i]);
    strv_clear(&busy->gpus);
    busy->gpus = kept;
}

void ledger_give_back(struct ledger *ledger, struct lease *lease)
{
    for (size_t i = 0; i < lease->count; i++) {
        release(ledger, &lease->items[i]);
        hwloc_bitmap_free(lease->items[i].holding.cpus);
        strv_clear(&lease->items[i].holding.gpus);
        free(lease->items[i].busy_cpus);
        free(lease->items[i].busy_gpus);
    }
    free(lease->items);
    *lease = (struct lease){0};
}
