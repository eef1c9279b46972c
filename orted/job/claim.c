/* Hands out a node's cores. */
#include <stdlib.h>
#include <sys/param.h>

#include "opal/topo/divide.h"
#include "orted/job/party.h"

static bool is_free_in(const struct hwloc_obj *unit, const struct hwloc_obj *object,
                       hwloc_const_bitmap_t used)
{
    return hwloc_bitmap_isincluded(unit->cpuset, object->cpuset) &&
           !hwloc_bitmap_intersects(unit->cpuset, used);
}

static bool claim_in(const struct pool *pool, hwloc_obj_t object, uint32_t need,
                     struct guest_rank *rank, hwloc_bitmap_t used)
{
    if (hwloc_bitmap_isincluded(object->cpuset, used))
        return false;
    hwloc_bitmap_t cpus = must_have(hwloc_bitmap_alloc());
    uint32_t found = 0;
    for (size_t i = 0; i < pool->count && found < need; i++) {
        if (!is_free_in(pool->units[i], object, used))
            continue;
        rank->home = found++ ? rank->home : i;
        hwloc_bitmap_or(cpus, cpus, pool->units[i]->cpuset);
    }
    if (found < need) {
        hwloc_bitmap_free(cpus);
        return false;
    }
    hwloc_bitmap_or(used, used, cpus);
    rank->seat->cpus = cpus;
    rank->object = object;
    return true;
}

/* Packages fill one after the other. Mapped objects take turns, and a full one is passed over. */
static bool claim_next(struct party *party, size_t *turn, uint32_t need, struct guest_rank *rank,
                       hwloc_bitmap_t used)
{
    const struct objects *objects = &party->objects;
    for (size_t i = 0; i < party->packages.count; i++)
        if (claim_in(&party->pool, party->packages.each[i], need, rank, used))
            return true;
    for (size_t tried = 0; tried < objects->count; tried++)
        if (claim_in(&party->pool, objects->each[(*turn)++ % objects->count], need, rank, used))
            return true;
    return false;
}

/* The object of ppr is a demand. That of a GPU is a preference, so a rank that finds no core there
 * looks further out. */
static bool claim_near(struct party *party, size_t *turn, uint32_t need, struct guest_rank *rank,
                       hwloc_bitmap_t used)
{
    if (party->policy->per_object)
        return claim_in(&party->pool, rank->object, need, rank, used);
    if (!rank->object)
        return claim_next(party, turn, need, rank, used);
    for (hwloc_obj_t object = rank->object; object; object = object->parent)
        if (claim_in(&party->pool, object, need, rank, used))
            return true;
    return false;
}

static bool explain(const struct party *party, uint32_t need, uint32_t seated, struct error *err)
{
    const struct policy *policy = party->policy;
    const char *object = level_name(policy->map_level);
    if (policy->per_object)
        return error_set(err,
                         "has a %s with fewer than the %u free %s that ppr:%u needs; use fewer, "
                         "or --bind-to %s:overload-allowed",
                         object, policy->per_object * need, policy_units(policy),
                         policy->per_object,
                         level_name(policy->counts_hwthreads ? LEVEL_HWTHREAD : LEVEL_CORE));
    return error_set(err,
                     "has room for %u of %u ranks that each need %u of its %zu %s within one %s; "
                     "use fewer, or --bind-to none",
                     seated, party->count, need, party->pool.count, policy_units(policy), object);
}

static void widen_to_object(const struct party *party, struct guest_rank *rank)
{
    const struct pool *pool = &party->pool;
    for (size_t i = rank->home; i < pool->count; i++) {
        if (hwloc_bitmap_intersects(pool->units[i]->cpuset, rank->seat->cpus)) {
            hwloc_obj_t object =
                level_object_of(pool->topology, pool->units[i], party->policy->bind_level);
            hwloc_bitmap_or(rank->seat->cpus, rank->seat->cpus, object->cpuset);
        }
    }
    hwloc_bitmap_and(rank->seat->cpus, rank->seat->cpus, pool->cpus);
}

/* A rank's cores stay within one package, if every rank of the party can have that. */
static void keep_to_packages(struct party *party, uint32_t need, hwloc_const_bitmap_t used)
{
    const struct policy *policy = party->policy;
    if (need == 1 || policy->map_level != LEVEL_NODE || policy->is_ordered)
        return;
    if (!objects_init(&party->packages, &party->pool, LEVEL_PACKAGE, &(struct error){""}) ||
        objects_count_seats(&party->packages, &party->pool, need, used) < party->count)
        objects_clear(&party->packages);
}

bool party_claim_cpus(struct party *party, uint32_t need, hwloc_bitmap_t used, struct error *err)
{
    const struct policy *policy = party->policy;
    size_t turn = 0;
    keep_to_packages(party, need, used);
    for (uint32_t i = 0; i < party->count; i++) {
        struct guest_rank *rank = &party->ranks[i];
        if (rank->cpu_list)
            continue;
        if (policy->per_object)
            rank->object = party->objects.each[i / policy->per_object % party->objects.count];
        bool is_seated = claim_near(party, &turn, need, rank, used);
        if (!is_seated && policy->may_overload && policy->binding != BIND_SHARE) {
            hwloc_bitmap_andnot(used, used,
                                policy->per_object ? rank->object->cpuset : party->pool.cpus);
            is_seated = claim_near(party, &turn, need, rank, used);
        }
        party->is_crowded = !is_seated;
        if (!is_seated)
            return policy->binding == BIND_SHARE || policy->may_stay_unbound ||
                   explain(party, need, i, err);
        if (policy->binding == BIND_OBJECT)
            widen_to_object(party, rank);
    }
    return true;
}

/* Performance cores fill first, with a core for each thread. Where that leaves the others too
 * little, each kind gets its proportion of the ranks. */
static size_t count_on_strong(size_t strong, size_t weak, size_t ranks, size_t threads)
{
    if (strong == 0)
        return 0;
    size_t roomy = MIN(ranks, strong / threads);
    if (roomy > 0 && (ranks - roomy) * threads <= weak)
        return roomy;
    return howmany(ranks * strong, strong + weak);
}

/* A lone rank has no one to fall behind, so it gets both kinds. */
static void divide_by_kind(const hwloc_obj_t *units, size_t count, size_t strong,
                           hwloc_bitmap_t *shares, size_t ranks, size_t threads)
{
    size_t weak = count - strong;
    size_t on_strong = count_on_strong(strong, weak, ranks, threads);
    if (on_strong > 0)
        divide_evenly(units, strong, shares, on_strong, threads);
    if (ranks > on_strong)
        divide_evenly(units + strong, weak, shares + on_strong, ranks - on_strong, threads);
    else if (ranks == 1 && weak > 0)
        divide_evenly(units + strong, weak, shares, 1, threads);
}

static void share_object(struct party *parties, size_t count, hwloc_obj_t object,
                         hwloc_bitmap_t used)
{
    const struct pool *pool = &parties->pool;
    hwloc_bitmap_t *shares = xcalloc(pool->count, sizeof(hwloc_bitmap_t));
    size_t ranks = 0;
    for (const struct party *party = parties; party < parties + count; party++) {
        for (struct guest_rank *rank = party->ranks; rank < party->ranks + party->count; rank++) {
            if (rank->object != object)
                continue;
            hwloc_bitmap_andnot(used, used, rank->seat->cpus);
            hwloc_bitmap_zero(rank->seat->cpus);
            shares[ranks++] = rank->seat->cpus;
            rank->object = NULL;
        }
    }
    hwloc_obj_t *units = xcalloc(pool->count, sizeof(hwloc_obj_t));
    size_t free_units = 0;
    size_t strong = 0;
    for (size_t i = 0; i < pool->count; i++) {
        if (is_free_in(pool->units[i], object, used)) {
            units[free_units++] = pool->units[i];
            strong += i < pool->strong_count;
        }
    }
    divide_by_kind(units, free_units, strong, shares, ranks, parties->policy->threads);
    hwloc_bitmap_or(used, used, object->cpuset);
    free(units);
    free(shares);
}

/* Small objects go first, since GPUs may be near objects that lie within each other. */
void parties_share_cpus(struct party *parties, size_t count, hwloc_bitmap_t used)
{
    for (int depth = hwloc_topology_get_depth(parties->pool.topology) - 1; depth >= 0; depth--)
        for (const struct party *party = parties; party < parties + count; party++)
            for (uint32_t i = 0; i < party->count; i++)
                if (party->ranks[i].object && party->ranks[i].object->depth == depth)
                    share_object(parties, count, party->ranks[i].object, used);
}
