#include "orted/job/place.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include "opal/topo/topo.h"

/* How many ranks a host takes gladly, and how many at the most. */
struct room {
    uint32_t slots;
    uint32_t limit;
    uint32_t taken;
};

bool place_needs_topologies(const struct job_spec *spec, const struct hostlist *hosts)
{
    for (size_t i = 0; i < hosts->count; i++)
        if (!hosts->hosts[i].slots)
            return true;
    return false;
}

static bool measure(const struct job_spec *spec, const struct hostlist *hosts, size_t index,
                    const hwloc_topology_t *topologies, struct room *room, struct error *err)
{
    const struct host *host = &hosts->hosts[index];
    room->limit = host->slots && !spec->oversubscribe ? host->slots : JOB_MAX_RANKS_ON_NODE;
    room->limit = MIN(room->limit, host->max_slots ? host->max_slots : JOB_MAX_RANKS_ON_NODE);
    room->slots = MIN(room->limit, host->slots ? host->slots : topo_cores(topologies[index]));
    if (spec->apps[0].wishes.per_node > room->limit)
        return error_set(err, "%u ranks on each host need %u slots, but %s gives %s only %u%s",
                         spec->apps[0].wishes.per_node, spec->apps[0].wishes.per_node,
                         hosts->origin, host->name, room->limit,
                         spec->oversubscribe ? "" : "; use a smaller -N, or --oversubscribe");
    if (spec->apps[0].wishes.per_node)
        room->slots = room->limit = spec->apps[0].wishes.per_node;
    return true;
}

static uint64_t count_ranks(struct job_spec *spec, uint64_t slots)
{
    uint64_t size = 0;
    for (size_t i = 0; i < spec->app_count; i++) {
        struct app *app = &spec->apps[i];
        if (!app->count)
            app->count = spec->app_count > 1 ? 1 : (uint32_t)MIN(slots, UINT32_MAX);
        size += app->count;
    }
    return size;
}

static bool refuse(const struct job_spec *spec, const struct hostlist *hosts, uint64_t size,
                   uint64_t limit, struct error *err)
{
    if (size > JOB_MAX_RANKS)
        return error_set(err, "%" PRIu64 " ranks pass the limit of %d", size, JOB_MAX_RANKS);
    if (spec->apps[0].wishes.per_node)
        return error_set(err,
                         "-N %u on %zu hosts gives %" PRIu64 " ranks, but -n asks for %" PRIu64,
                         spec->apps[0].wishes.per_node, hosts->count, limit, size);
    if (limit == hosts->count * JOB_MAX_RANKS_ON_NODE)
        return error_set(err, "%" PRIu64 " ranks pass the limit of %d on each host", size,
                         JOB_MAX_RANKS_ON_NODE);
    return error_set(err,
                     "%" PRIu64 " ranks need %" PRIu64 " slots, but %s gives %" PRIu64
                     "; use -n %" PRIu64 " or %s",
                     size, size, hosts->origin, limit, limit,
                     spec->oversubscribe ? "raise max_slots" : "--oversubscribe");
}

/* Fills the slots in order, then spreads what is left evenly. */
static void share_out(struct room *rooms, size_t count, uint32_t left)
{
    for (size_t i = 0; i < count; i++) {
        rooms[i].taken = MIN(rooms[i].slots, left);
        left -= rooms[i].taken;
    }
    while (left > 0) {
        uint32_t step = MAX(1, left / (uint32_t)count);
        for (size_t i = 0; i < count; i++) {
            uint32_t more = MIN(MIN(step, left), rooms[i].limit - rooms[i].taken);
            rooms[i].taken += more;
            left -= more;
        }
    }
}

static bool place_in(struct job_spec *spec, const struct hostlist *hosts, struct room *rooms,
                     struct placement *placement, struct error *err)
{
    uint64_t slots = 0;
    uint64_t limit = 0;
    for (size_t i = 0; i < hosts->count; i++) {
        slots += rooms[i].slots;
        limit += rooms[i].limit;
    }
    uint64_t size = count_ranks(spec, slots);
    if (size > MIN(limit, JOB_MAX_RANKS))
        return refuse(spec, hosts, size, limit, err);

    share_out(rooms, hosts->count, (uint32_t)size);
    *placement = (struct placement){.host_of = xcalloc(size, sizeof *placement->host_of),
                                    .slots = (uint32_t)MIN(slots, INT32_MAX)};
    for (uint32_t host = 0; host < hosts->count; host++)
        for (uint32_t i = 0; i < rooms[host].taken; i++)
            placement->host_of[placement->size++] = host;
    return true;
}

bool place_job(struct job_spec *spec, const struct hostlist *hosts,
               const hwloc_topology_t *topologies, struct placement *placement, struct error *err)
{
    struct room *rooms = xcalloc(hosts->count, sizeof *rooms);
    bool ok = true;
    for (size_t i = 0; i < hosts->count && ok; i++)
        ok = measure(spec, hosts, i, topologies, &rooms[i], err);
    ok = ok && place_in(spec, hosts, rooms, placement, err);
    free(rooms);
    return ok;
}
