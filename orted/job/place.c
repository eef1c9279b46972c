#include "orted/job/place.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "opal/util/text.h"
#include "orted/job/offer.h"

struct placer {
    const struct mapping *mapping;
    const struct site *site;
    struct load *loads; /* by host */
    struct placement *placement;
};

/* How many ranks in a row a node gets, each time that its turn comes. */
static uint32_t run_length(const struct policy *policy, const struct rmaps_node *node)
{
    if (policy->order == ORDER_NODE)
        return 1;
    if (policy->order == ORDER_SPAN)
        return node->objects;
    return policy->wraps && !policy->per_object ? MAX(1, node->slots) : node->ranks;
}

/* Nodes that have had all their ranks drop out of the round, which keeps it linear. */
static void number_ranks(const struct offer *offer, struct placement *placement)
{
    uint32_t *left = xcalloc(offer->count, sizeof *left);
    size_t *round = xcalloc(offer->count, sizeof *round);
    for (size_t i = 0; i < offer->count; i++) {
        left[i] = offer->nodes[i].ranks;
        round[i] = i;
    }
    for (size_t count = offer->count, staying = 0; count > 0; count = staying, staying = 0) {
        for (size_t i = 0; i < count; i++) {
            size_t node = round[i];
            uint32_t run = MIN(left[node], run_length(offer->policy, &offer->nodes[node]));
            for (left[node] -= run; run > 0; run--)
                placement->host_of[placement->size++] = offer->hosts[node];
            if (left[node] > 0)
                round[staying++] = node;
        }
    }
    free(round);
    free(left);
}

/* Hydra goes round the slots once for all programs, so each starts where the last one stopped. */
static void continue_round(struct offer *offer, uint32_t left, struct placement *placement)
{
    uint64_t passed = placement->size % MAX(1, offer->slots);
    for (size_t i = 0, idle = 0; left > 0 && idle < 2 * offer->count; i = (i + 1) % offer->count) {
        struct rmaps_node *node = &offer->nodes[i];
        uint32_t taken = (uint32_t)MIN(passed, node->slots);
        uint32_t run = MIN(MIN(left, node->slots - taken), node->limit - node->ranks);
        passed -= taken;
        idle = run ? 0 : idle + 1;
        node->ranks += run;
        for (left -= run; run > 0; run--)
            placement->host_of[placement->size++] = offer->hosts[i];
    }
}

static bool make_room(struct placement *placement, uint64_t more, struct error *err)
{
    uint64_t size = placement->size + more;
    if (size > JOB_MAX_RANKS)
        return error_set(err, "%" PRIu64 " ranks pass the limit of %d", size, JOB_MAX_RANKS);
    placement->host_of = xreallocarray(placement->host_of, size, sizeof *placement->host_of);
    return true;
}

/* Without a count, a lone program fills the slots, and one of several has one rank. */
static bool share_out(const struct placer *placer, size_t index, struct offer *offer,
                      struct error *err)
{
    const struct policy *policy = offer->policy;
    struct app *app = &placer->mapping->spec->apps[index];
    bool fills =
        placer->mapping->count == 1 || policy->per_node || policy->per_object || app->wishes.hosts;
    uint64_t wanted = app->count ? app->count : fills ? MAX(1, offer->slots) : 1;
    if (!make_room(placer->placement, wanted, err))
        return false;
    app->count = (uint32_t)wanted;
    if (index > 0 && policy->wraps && policy->order == ORDER_MAPPED && !policy->per_object &&
        !app->wishes.hosts) {
        continue_round(offer, app->count, placer->placement);
        return offer_check(offer, wanted, err);
    }
    placer->mapping->mappers[index]->share_out(&(struct rmaps_request){
        offer->nodes, offer->count, app->count, policy->by_node, policy->spans, policy->wraps});
    if (!offer_check(offer, wanted, err))
        return false;
    number_ranks(offer, placer->placement);
    return true;
}

static uint32_t find_listed_host(const struct site *site, const char *name)
{
    uint32_t index;
    if (*name != '+')
        return site->find_host(site->arg, name);
    return name[1] && strchr("nN", name[1]) &&
                   text_to_number(name + 2, 0, (uint32_t)site->hosts->count - 1, &index)
               ? index
               : NO_HOST;
}

/* Programs that name the same file go on through it, one after the other. */
static size_t count_used_lines(const struct mapping *mapping, size_t index)
{
    const struct policy *policy = &mapping->policies[index];
    size_t used = 0;
    for (const struct policy *other = mapping->policies; other < policy; other++)
        if (strcmp(other->mapper, policy->mapper) == 0 &&
            strcmp(other->file ? other->file : "", policy->file ? policy->file : "") == 0)
            used += other->app->count;
    return used;
}

static bool add_listed_rank(const struct placer *placer, struct offer *offer,
                            const uint32_t *node_after, const char *name, const char *cpus)
{
    struct placement *placement = placer->placement;
    uint32_t host = find_listed_host(placer->site, name);
    if (host == NO_HOST || !node_after[host])
        return false;
    offer->nodes[node_after[host] - 1].ranks++;
    while (*cpus && placement->cpu_lists.count <= placement->size)
        strv_add(&placement->cpu_lists, placement->cpu_lists.count == placement->size ? cpus : "");
    placement->host_of[placement->size++] = host;
    return true;
}

static bool follow_list(const struct placer *placer, size_t index, struct offer *offer,
                        struct error *err)
{
    const struct rmaps_list *list = &placer->mapping->lists[index];
    struct app *app = &placer->mapping->spec->apps[index];
    const char *source = offer->policy->file ? offer->policy->file : "the list of hosts";
    size_t first = count_used_lines(placer->mapping, index);
    if (list->hosts.count == 0)
        return error_set(err, "%s places no rank", source);
    if (!app->count)
        app->count = placer->mapping->count > 1 ? 1 : (uint32_t)list->hosts.count;
    if (first + app->count > list->hosts.count)
        return error_set(err, "%zu ranks need a line each, but %s has %zu; use fewer, or add lines",
                         first + app->count, source, list->hosts.count);

    uint32_t *node_after = xcalloc(placer->site->hosts->count, sizeof *node_after); /* node + 1 */
    for (uint32_t i = 0; i < offer->count; i++)
        node_after[offer->hosts[i]] = i + 1;
    bool ok = make_room(placer->placement, app->count, err);
    for (size_t i = first; i < first + app->count && ok; i++)
        ok =
            add_listed_rank(placer, offer, node_after, list->hosts.items[i], list->cpus.items[i]) ||
            error_set(err, "%s puts rank %u on %s, which is not among the hosts of %s", source,
                      placer->placement->size, list->hosts.items[i], offer->origin);
    free(node_after);
    return ok && offer_check(offer, app->count, err);
}

static bool place_app(const struct placer *placer, size_t index, struct error *err)
{
    const struct mapping *mapping = placer->mapping;
    const struct policy *policy = &mapping->policies[index];
    struct offer offer;
    bool ok = offer_init(&offer, mapping->spec, policy, placer->site, placer->loads, err) &&
              (mapping->mappers[index]->list ? follow_list : share_out)(placer, index, &offer, err);
    for (size_t i = 0; i < offer.count && ok; i++) {
        struct load *load = &placer->loads[offer.hosts[i]];
        uint32_t ranks = offer.nodes[i].ranks;
        load->ranks += ranks;
        load->units += ranks * policy->units_per_rank;
        load->gpus += ranks * policy->gpus_per_rank;
    }
    if (index == 0)
        placer->placement->slots = (uint32_t)MIN(offer.slots, INT32_MAX);
    offer_clear(&offer);
    if (!ok && mapping->count > 1)
        error_set(err, "program %zu (%s): %s", index + 1, policy->app->argv.items[0], err->text);
    return ok;
}

bool place_job(const struct mapping *mapping, const struct site *site, struct placement *placement,
               struct error *err)
{
    *placement = (struct placement){0};
    struct placer placer = {mapping, site, xcalloc(site->hosts->count, sizeof *placer.loads),
                            placement};
    if (site->loads)
        memcpy(placer.loads, site->loads, site->hosts->count * sizeof *placer.loads);
    bool ok = true;
    for (size_t i = 0; i < mapping->count && ok; i++)
        ok = place_app(&placer, i, err);
    free(placer.loads);
    return ok;
}

void placement_clear(struct placement *placement)
{
    free(placement->host_of);
    strv_clear(&placement->cpu_lists);
    *placement = (struct placement){0};
}
