#include "orted/job/bind.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "orted/job/party.h"

struct binder {
    const struct bind_request *request;
    struct party *parties;
    size_t count;
    hwloc_bitmap_t used;
    struct strv taken_gpus;
};

bool holding_is_empty(const struct holding *holding)
{
    return !holding || (hwloc_bitmap_iszero(holding->cpus) && holding->gpus.count == 0);
}

uint32_t units_per_slot(uint32_t cpus_per_slot, size_t units, hwloc_const_bitmap_t cpus)
{
    size_t cpu_count = (size_t)MAX(hwloc_bitmap_weight(cpus), 1);
    return (uint32_t)MAX(MIN(cpus_per_slot, cpu_count) * units / cpu_count, 1);
}

static bool add_party(struct binder *binder, const struct policy *policy, struct seat *seats,
                      const uint32_t *ranks, uint32_t count, struct error *err)
{
    const struct strv *lists = binder->request->cpu_lists;
    struct party *party = &binder->parties[binder->count++];
    *party = (struct party){
        .policy = policy, .ranks = xcalloc(count, sizeof *party->ranks), .count = count};
    for (uint32_t i = 0; i < count; i++) {
        const char *list = ranks[i] < lists->count ? lists->items[ranks[i]] : "";
        party->ranks[i] = (struct guest_rank){.seat = &seats[i], .cpu_list = *list ? list : NULL};
    }
    struct objects bound_to = {0};
    bool ok = pool_init(&party->pool, binder->request->topology, policy, err) &&
              objects_init(&party->objects, &party->pool, policy->map_level, err) &&
              objects_init(&bound_to, &party->pool, policy->bind_level, err);
    objects_clear(&bound_to);
    return ok;
}

static bool form_parties(struct binder *binder, struct seat *seats, struct error *err)
{
    const struct bind_request *request = binder->request;
    uint32_t done = 0;
    uint32_t end_of_app = 0;
    for (size_t app = 0; app < request->spec->app_count; app++) {
        uint32_t first = done;
        end_of_app += request->spec->apps[app].count;
        while (done < request->count && request->ranks[done] < end_of_app)
            done++;
        if (done > first && !add_party(binder, &request->policies[app], seats + first,
                                       request->ranks + first, done - first, err))
            return false;
    }
    return true;
}

static bool seat_listed(struct binder *binder, struct party *party, struct error *err)
{
    for (uint32_t i = 0; i < party->count && party->policy->binding != BIND_NONE; i++) {
        const struct guest_rank *rank = &party->ranks[i];
        if (!rank->cpu_list)
            continue;
        hwloc_bitmap_t cpus = rank->seat->cpus = must_have(hwloc_bitmap_alloc());
        if (!cpus_parse(binder->request->topology, party->policy, rank->cpu_list, cpus, err))
            return error_set(err, "cannot give a rank slot=%s: %s", rank->cpu_list, err->text);
        if (!hwloc_bitmap_isincluded(cpus, party->pool.cpus))
            return error_set(err,
                             "cannot give a rank slot=%s: --cpu-set or --cpu-kind rules it out",
                             rank->cpu_list);
        hwloc_bitmap_or(binder->used, binder->used, cpus);
    }
    return true;
}

static bool claim_gpus(struct binder *binder, struct party *party, struct error *err)
{
    return !party->policy->gpus_per_rank ||
           party_claim_gpus(party, binder->request, &binder->taken_gpus, err);
}

static bool claim_cpus(struct binder *binder, struct party *party, uint32_t need, struct error *err)
{
    return party->policy->binding == BIND_NONE || party_claim_cpus(party, need, binder->used, err);
}

static bool seat_party(struct binder *binder, struct party *party, uint32_t need, struct error *err)
{
    if (policy_follows_gpus(party->policy))
        return claim_gpus(binder, party, err) && claim_cpus(binder, party, need, err);
    return claim_cpus(binder, party, need, err) && claim_gpus(binder, party, err);
}

static bool share_alike(const struct party *a, const struct party *b)
{
    return a->policy->binding == BIND_SHARE && b->policy->binding == BIND_SHARE &&
           a->policy->threads == b->policy->threads && a->pool.count == b->pool.count &&
           hwloc_bitmap_isequal(a->pool.cpus, b->pool.cpus);
}

/* Ranks with fewer CPUs than threads are better off moving freely, unless the user placed them. */
static bool has_too_many_threads(const struct party *parties, size_t count)
{
    uint64_t threads = 0;
    bool is_plain = true;
    for (size_t i = 0; i < count; i++) {
        threads += (uint64_t)parties[i].count * parties[i].policy->threads;
        is_plain = is_plain && parties[i].policy->map_level == LEVEL_NODE;
    }
    return is_plain && threads > (uint64_t)hwloc_bitmap_weight(parties->pool.cpus);
}

static int sharers_last(const void *a, const void *b)
{
    const struct policy *left = ((const struct party *)a)->policy;
    const struct policy *right = ((const struct party *)b)->policy;
    int order = (left->binding == BIND_SHARE) - (right->binding == BIND_SHARE);
    return order ? order : (left > right) - (left < right);
}

/* For a rank that has no wish of its own, and does not divide what is left. A slot's width gives
 * way to the number of ranks, and to the size of the objects that they are mapped to. */
static uint32_t share_of(const struct binder *binder, const struct party *party)
{
    const struct pool *pool = &party->pool;
    uint32_t cpus = binder->request->busy ? binder->request->cpus_per_slot : 0;
    size_t places = party->objects.count * MAX(party->policy->per_object, 1);
    uint32_t room = (uint32_t)(pool->count / MAX(places, binder->request->count));
    uint32_t width = units_per_slot(cpus, pool->count, pool->cpus);
    return MAX(party->policy->threads, MIN(width, room));
}

/* Those who named their CPUs get them first. Of the others, the last that are alike divide all
 * that is left, and any before them get a core for each thread. */
static bool seat_all(struct binder *binder, struct error *err)
{
    struct party *parties = binder->parties;
    size_t count = binder->count;
    qsort(parties, count, sizeof *parties, sharers_last);
    size_t dividing = count;
    while (!binder->request->busy && dividing > 0 &&
           share_alike(&parties[dividing - 1], &parties[count - 1]))
        dividing--;

    for (size_t i = 0; i < count; i++)
        if (!seat_listed(binder, &parties[i], err))
            return false;
    bool is_crowded =
        dividing < count && has_too_many_threads(parties + dividing, count - dividing);
    for (size_t i = 0; i < count; i++) {
        const struct policy *policy = parties[i].policy;
        bool shares = policy->binding == BIND_SHARE;
        uint32_t need = !shares        ? policy->units_per_rank
                        : i < dividing ? share_of(binder, &parties[i])
                                       : 1;
        if (!seat_party(binder, &parties[i], need, err))
            return false;
        is_crowded |= shares && (parties[i].is_crowded ||
                                 (binder->request->shares_host && policy_is_plain(policy)));
    }
    for (size_t i = 0; i < count; i++)
        parties[i].is_crowded |= is_crowded && parties[i].policy->binding == BIND_SHARE;
    if (dividing < count && !is_crowded)
        parties_share_cpus(parties + dividing, count - dividing, binder->used);
    return true;
}

/* An unbound rank still keeps to the CPUs that the user allowed. */
static void release_cpus(const struct party *party)
{
    bool is_confined = party->policy->cpu_set || party->policy->cpu_kind != KIND_ANY;
    for (uint32_t i = 0; i < party->count; i++) {
        struct seat *seat = party->ranks[i].seat;
        if (party->ranks[i].cpu_list && seat->cpus)
            continue;
        hwloc_bitmap_free(seat->cpus);
        seat->cpus = is_confined ? must_have(hwloc_bitmap_dup(party->pool.cpus)) : NULL;
    }
}

struct numbered {
    size_t key[3];
    struct seat seat;
};

static int compare_keys(const void *a, const void *b)
{
    const size_t *left = ((const struct numbered *)a)->key;
    const size_t *right = ((const struct numbered *)b)->key;
    size_t i = left[0] != right[0] ? 0 : left[1] != right[1] ? 1 : 2;
    return (left[i] > right[i]) - (left[i] < right[i]);
}

/* The seats were handed out in the order of mapping, and go to the ranks in that of --rank-by. */
static bool renumber(const struct party *party, struct error *err)
{
    enum order order = party->policy->order;
    if (order == ORDER_MAPPED || order == ORDER_NODE || party->ranks->cpu_list)
        return true;
    struct objects objects;
    bool ok = objects_init(&objects, &party->pool, party->policy->order_level, err);
    size_t *turns = xcalloc(objects.count, sizeof *turns);
    struct numbered *all = xcalloc(party->count, sizeof *all);
    for (uint32_t i = 0; i < party->count && ok; i++) {
        size_t object = objects.of_unit[party->ranks[i].home];
        all[i] = (struct numbered){{order == ORDER_FILL ? 0 : turns[object]++, object, i},
                                   *party->ranks[i].seat};
    }
    qsort(all, party->count, sizeof *all, compare_keys);
    for (uint32_t i = 0; i < party->count && ok; i++)
        *party->ranks[i].seat = all[i].seat;
    free(all);
    free(turns);
    objects_clear(&objects);
    return ok;
}

/* A wide binding, such as to a package, leaves out the CPUs of other jobs. */
static void avoid_busy_cpus(const struct party *party, const struct holding *busy,
                            struct seating *seating)
{
    for (uint32_t i = 0; i < party->count; i++) {
        hwloc_bitmap_t cpus = party->ranks[i].seat->cpus;
        if (!cpus || !hwloc_bitmap_intersects(cpus, busy->cpus))
            continue;
        if (party->ranks[i].cpu_list || hwloc_bitmap_isincluded(cpus, busy->cpus))
            seating->is_crowded = true;
        else
            hwloc_bitmap_andnot(cpus, cpus, busy->cpus);
    }
}

bool bind_node(const struct bind_request *request, struct seating *seating, struct error *err)
{
    *seating =
        (struct seating){xcalloc(request->count, sizeof *seating->seats), request->count, false};
    struct binder binder = {.request = request,
                            .parties = xcalloc(request->spec->app_count, sizeof *binder.parties),
                            .used = must_have(hwloc_bitmap_alloc())};
    if (request->busy) {
        hwloc_bitmap_copy(binder.used, request->busy->cpus);
        strv_add_all(&binder.taken_gpus, &request->busy->gpus);
    }
    bool ok = form_parties(&binder, seating->seats, err) && seat_all(&binder, err);
    for (struct party *party = binder.parties; party < binder.parties + binder.count; party++) {
        if (ok && (party->is_crowded || party->policy->binding == BIND_NONE))
            release_cpus(party);
        else if (ok)
            ok = renumber(party, err);
        seating->is_crowded |= party->is_crowded;
        if (ok && request->busy)
            avoid_busy_cpus(party, request->busy, seating);
        pool_clear(&party->pool);
        objects_clear(&party->objects);
        objects_clear(&party->packages);
        free(party->ranks);
    }
    free(binder.parties);
    hwloc_bitmap_free(binder.used);
    strv_clear(&binder.taken_gpus);
    return ok;
}

void seating_clear(struct seating *seating)
{
    for (uint32_t i = 0; i < seating->count; i++) {
        hwloc_bitmap_free(seating->seats[i].cpus);
        strv_clear(&seating->seats[i].gpus);
        strv_clear(&seating->seats[i].env);
    }
    free(seating->seats);
    *seating = (struct seating){0};
}
