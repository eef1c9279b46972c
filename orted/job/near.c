/* Hands out a node's GPUs. */
#include <stdlib.h>
#include <string.h>

#include "opal/util/env.h"
#include "orted/job/party.h"

static size_t pick(const struct gpus *gpus, const struct strv *taken, hwloc_const_bitmap_t cpus)
{
    size_t first_free = gpus->names.count;
    for (size_t i = 0; i < gpus->names.count; i++) {
        if (strv_contains(taken, gpus->names.items[i]))
            continue;
        if (hwloc_bitmap_intersects(gpus->near[i]->cpuset, cpus))
            return i;
        first_free = first_free < i ? first_free : i;
    }
    return first_free;
}

static void set_joined(struct strv *env, const char *name, const struct strv *items)
{
    char *list = strv_join(items, ",");
    env_set(env, name, "%s", list);
    free(list);
}

/* `numbers` are those by which the rank's own driver will know its GPUs. */
static void tell_rank(struct seat *seat, const struct gpus *gpus, const struct strv *numbers,
                      bool hides)
{
    set_joined(&seat->env, "ORTED_GPUS", numbers);
    if (hides)
        set_joined(&seat->env, gpus->variable, &seat->gpus);
    /* CUDA would otherwise number them by their speed. */
    if (!gpus->was_inherited && strstr(gpus->variable, "CUDA"))
        env_set(&seat->env, "CUDA_DEVICE_ORDER", "PCI_BUS_ID");
}

static bool claim_for_rank(const struct party *party, struct guest_rank *rank,
                           const struct gpus *gpus, struct strv *taken)
{
    const struct policy *policy = party->policy;
    struct seat *seat = rank->seat;
    struct strv numbers = {0};
    hwloc_obj_t near = NULL;
    for (size_t i = 0; i < policy->gpus_per_rank; i++) {
        size_t gpu = pick(gpus, taken,
                          seat->cpus ? seat->cpus
                          : near     ? near->cpuset
                                     : party->pool.cpus);
        if (gpu == gpus->names.count)
            break;
        near = near ? hwloc_get_common_ancestor_obj(NULL, near, gpus->near[gpu]) : gpus->near[gpu];
        strv_add(taken, gpus->names.items[gpu]);
        strv_add(&seat->gpus, gpus->names.items[gpu]);
        strv_take(&numbers, xasprintf("%zu", policy->hides_gpus ? i : gpu));
    }
    if (!seat->cpus)
        rank->object = near;
    tell_rank(seat, gpus, &numbers, policy->hides_gpus);
    strv_clear(&numbers);
    return seat->gpus.count == policy->gpus_per_rank;
}

bool party_claim_gpus(struct party *party, const struct bind_request *request, struct strv *taken,
                      struct error *err)
{
    const struct policy *policy = party->policy;
    struct gpus gpus;
    bool ok = gpus_find(request->topology, &policy->app->env, &request->spec->env, &gpus, err);
    for (uint32_t i = 0; i < party->count && ok; i++)
        ok = claim_for_rank(party, &party->ranks[i], &gpus, taken) ||
             error_set(err, "has GPUs for only %u of %u ranks that need %u each", i, party->count,
                       policy->gpus_per_rank);
    gpus_clear(&gpus);
    return ok;
}
