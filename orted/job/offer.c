#include "orted/job/offer.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include "opal/topo/gpus.h"
#include "orted/job/bind.h"
#include "orted/job/pool.h"

#define KINDS_REMEMBERED 16

/* What one kind of node has for the policy. */
struct hardware {
    hwloc_topology_t topology;
    uint32_t objects, gpus;
    uint32_t seats; /* ranks that find their units within one object */
};

struct surveyor {
    const struct job_spec *spec;
    struct hardware kinds[KINDS_REMEMBERED];
    size_t next;
    struct hardware in_use; /* what other jobs have left of one host */
};

static bool measure(struct offer *offer, const struct job_spec *spec, const struct holding *busy,
                    struct hardware *hardware, struct error *err)
{
    const struct policy *policy = offer->policy;
    struct pool pool;
    struct objects objects = {0};
    struct gpus gpus = {0};
    bool ok = pool_init(&pool, hardware->topology, policy, err) &&
              objects_init(&objects, &pool, policy->map_level, err) &&
              (!policy->gpus_per_rank ||
               gpus_find(hardware->topology, &policy->app->env, &spec->env, &gpus, err));
    if (ok)
        *hardware = (struct hardware){
            hardware->topology, (uint32_t)objects.count, (uint32_t)gpus.names.count,
            objects_count_seats(&objects, &pool, policy->units_per_rank, busy ? busy->cpus : NULL)};
    for (size_t i = 0; ok && busy && i < gpus.names.count; i++)
        hardware->gpus -= strv_contains(&busy->gpus, gpus.names.items[i]);
    if (gpus.was_inherited)
        offer->gpu_variable = gpus.variable;
    gpus_clear(&gpus);
    objects_clear(&objects);
    pool_clear(&pool);
    return ok;
}

static const struct hardware *hardware_of(struct offer *offer, struct surveyor *surveyor,
                                          uint32_t host, struct error *err)
{
    static const struct hardware unknown = {.objects = 1};
    if (!offer->site->topologies)
        return &unknown;
    hwloc_topology_t topology = offer->site->topologies[host];
    const struct holding *busy = offer->site->busy ? &offer->site->busy[host] : NULL;
    if (holding_is_empty(busy))
        busy = NULL;
    for (size_t i = 0; i < KINDS_REMEMBERED && !busy; i++)
        if (surveyor->kinds[i].topology == topology)
            return &surveyor->kinds[i];
    struct hardware *hardware =
        busy ? &surveyor->in_use : &surveyor->kinds[surveyor->next++ % KINDS_REMEMBERED];
    hardware->topology = topology;
    if (measure(offer, surveyor->spec, busy, hardware, err))
        return hardware;
    error_set(err, "%s %s", offer->site->hosts->hosts[host].name, err->text);
    return NULL;
}

static uint32_t less(uint32_t total, uint32_t taken)
{
    return total - MIN(total, taken);
}

static void tighten(struct offer *offer, uint32_t limit, enum shortage why)
{
    struct rmaps_node *node = &offer->nodes[offer->count];
    if (limit < node->limit) {
        node->limit = limit;
        offer->shortages[offer->count] = (uint8_t)why;
    }
}

/* With -n, the N of -N or ppr is the most that a host gets. Without, it is what each must get, so
 * it stands even if it passes the limit, to be refused. */
static uint32_t share_of(const struct policy *policy, const struct rmaps_node *node, uint32_t slots)
{
    uint32_t fixed = policy->per_object ? policy->per_object * node->objects : policy->per_node;
    if (!fixed)
        return MIN(slots, node->limit);
    return policy->app->count ? MIN(fixed, node->limit) : fixed;
}

/* `given` is the count that the user or the scheduler gave, or 0. */
static void add_node(struct offer *offer, uint32_t index, uint32_t given, const struct load *load,
                     const struct hardware *hardware)
{
    const struct policy *policy = offer->policy;
    const struct host *host = &offer->site->hosts->hosts[index];
    struct rmaps_node *node = &offer->nodes[offer->count];
    uint32_t seats = less(hardware->seats, howmany(load->units, policy->units_per_rank));
    uint32_t slots = given           ? less(given, policy->app->wishes.hosts ? 0 : load->ranks)
                     : policy->wraps ? less(1, load->ranks)
                                     : seats;
    *node = (struct rmaps_node){.limit = less(JOB_MAX_RANKS_ON_NODE, load->ranks),
                                .objects = hardware->objects};
    if (policy->gpus_per_rank)
        tighten(offer, less(hardware->gpus, load->gpus) / policy->gpus_per_rank, SHORT_OF_GPUS);
    if (policy_needs_free_cpus(policy))
        tighten(offer, seats, SHORT_OF_CPUS);
    if (given ? !policy->oversubscribes : policy->never_oversubscribes)
        tighten(offer, slots, SHORT_OF_SLOTS);
    if (offer->site->loads && offer->site->loads[index].ranks && !policy->oversubscribes)
        tighten(offer, less(host->slots, load->ranks), SHORT_OF_SLOTS);
    if (host->max_slots)
        tighten(offer, less(host->max_slots, load->ranks), SHORT_OF_SLOTS);
    if (policy->wraps)
        slots = MAX(1, given);
    else if (policy->cpu_set)
        slots = MIN(slots, seats);
    node->slots = share_of(policy, node, slots);
    if (policy->per_node && !policy->wraps)
        tighten(offer, policy->per_node, SHORT_OF_PER_NODE);
    offer->hosts[offer->count++] = index;
    offer->slots += node->slots;
    offer->limit += node->limit;
}

/* Says why `limit` ranks, and not `wanted`, fit on `where`: a host, or all of them if NULL. */
static bool explain(const struct offer *offer, enum shortage why, uint64_t wanted, uint64_t limit,
                    const char *where, struct error *err)
{
    const struct policy *policy = offer->policy;
    struct error fix = {"fewer"};
    if (!where && limit > 0)
        error_set(&fix, "-n %" PRIu64, limit);
    const char *hosts = where               ? where
                        : offer->count == 1 ? offer->site->hosts->hosts[offer->hosts[0]].name
                                            : offer->origin;
    if (why == SHORT_OF_SLOTS)
        return error_set(
            err,
            "%" PRIu64 " ranks%s%s need %" PRIu64 " slots, but %s gives %" PRIu64 "; use %s or %s",
            wanted, where ? " on " : "", where ? where : "", wanted, offer->origin, limit, fix.text,
            policy->oversubscribes ? "raise max_slots" : "--oversubscribe");
    if (why == SHORT_OF_PER_NODE)
        return error_set(err,
                         "-n asks for %" PRIu64
                         " ranks, but up to %u on each of %zu hosts from %s are %" PRIu64
                         "; use %s, or more on each",
                         wanted, policy->per_node, offer->count, offer->origin, limit, fix.text);
    struct error each = {""};
    if (policy->units_per_rank > 1)
        error_set(&each, " (%u each, within one %s)", policy->units_per_rank,
                  level_name(policy->map_level));
    if (why == SHORT_OF_CPUS)
        return error_set(err,
                         "%" PRIu64 " bound ranks need %" PRIu64
                         " %s%s, but %s has room for %" PRIu64
                         "; use %s, --bind-to none or --oversubscribe",
                         wanted, wanted * policy->units_per_rank, policy_units(policy), each.text,
                         hosts, limit, fix.text);
    if (why == SHORT_OF_GPUS)
        return error_set(err,
                         "%" PRIu64 " ranks need %" PRIu64 " GPUs (%u each), but %s has enough "
                         "for %" PRIu64 "%s%s; use %s, or fewer GPUs for each",
                         wanted, wanted * policy->gpus_per_rank, policy->gpus_per_rank, hosts,
                         limit, offer->gpu_variable ? " within " : "",
                         offer->gpu_variable ? offer->gpu_variable : "", fix.text);
    return error_set(err, "%" PRIu64 " ranks pass the limit of %d on each host", wanted,
                     JOB_MAX_RANKS_ON_NODE);
}

static bool check_node(const struct offer *offer, size_t index, uint32_t ranks, struct error *err)
{
    const struct rmaps_node *node = &offer->nodes[index];
    return ranks <= node->limit ||
           explain(offer, offer->shortages[index], ranks, node->limit,
                   offer->site->hosts->hosts[offer->hosts[index]].name, err);
}

bool offer_check(const struct offer *offer, uint64_t wanted, struct error *err)
{
    uint64_t placed = 0;
    enum shortage why = SHORT_OF_NOTHING;
    for (size_t i = 0; i < offer->count; i++) {
        if (!check_node(offer, i, offer->nodes[i].ranks, err))
            return false;
        placed += offer->nodes[i].ranks;
        why = MAX(why, (enum shortage)offer->shortages[i]);
    }
    if (placed == wanted)
        return true;
    const struct policy *policy = offer->policy;
    if (!policy->per_object || placed == offer->limit)
        return explain(offer, why, wanted, offer->limit, NULL, err);
    return error_set(err,
                     "-n asks for %" PRIu64 " ranks, but ppr:%u:%s on %s gives %" PRIu64
                     "; use -n %" PRIu64 ", or more on each",
                     wanted, policy->per_object, level_name(policy->map_level), offer->origin,
                     placed, placed);
}

static bool add_nodes(struct offer *offer, const struct job_spec *spec, const struct hostlist *list,
                      const struct load *loads, struct error *err)
{
    const struct site *site = offer->site;
    struct surveyor surveyor = {.spec = spec};
    offer->nodes = xcalloc(list->count, sizeof *offer->nodes);
    offer->hosts = xcalloc(list->count, sizeof *offer->hosts);
    offer->shortages = xcalloc(list->count, sizeof *offer->shortages);
    for (uint32_t i = 0; i < list->count; i++) {
        uint32_t host = list == site->hosts ? i : site->find_host(site->arg, list->hosts[i].name);
        if (host == NO_HOST)
            return error_set(err, "%s is not among the hosts of %s", list->hosts[i].name,
                             site->hosts->origin);
        if (loads[host].is_lost && list != site->hosts)
            return error_set(err, "%s has no daemon: it was lost, or got no rank at the launch",
                             list->hosts[i].name);
        if (loads[host].is_lost || (host == site->own && offer->policy->no_local))
            continue;
        const struct hardware *hardware = hardware_of(offer, &surveyor, host, err);
        if (!hardware)
            return false;
        add_node(offer, host, list->hosts[i].slots, &loads[host], hardware);
        if (!check_node(offer, offer->count - 1, offer->nodes[offer->count - 1].slots, err))
            return false;
    }
    if (offer->count == 0 && !offer->policy->no_local)
        return error_set(err, "all the hosts were lost");
    return offer->count > 0 ||
           error_set(err, "NOLOCAL leaves no host, since %s gives only this one", offer->origin);
}

bool offer_init(struct offer *offer, const struct job_spec *spec, const struct policy *policy,
                const struct site *site, const struct load *loads, struct error *err)
{
    const char *own_hosts = policy->app->wishes.hosts;
    *offer = (struct offer){
        .policy = policy, .site = site, .origin = own_hosts ? "its -H" : site->hosts->origin};
    struct hostlist list = {0};
    bool ok = (!own_hosts || hostlist_parse(&list, own_hosts, err)) &&
              add_nodes(offer, spec, own_hosts ? &list : site->hosts, loads, err);
    hostlist_clear(&list);
    return ok;
}

void offer_clear(struct offer *offer)
{
    free(offer->nodes);
    free(offer->hosts);
    free(offer->shortages);
}
