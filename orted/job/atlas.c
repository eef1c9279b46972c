#include "orted/job/atlas.h"

#include <stdlib.h>
#include <uthash.h>

#include "opal/util/bytebuf.h"

struct atlas_page {
    struct bytebuf key;
    struct seating seating;
    struct strv cpu_texts;
    UT_hash_handle hh;
};

static void group_by_host(struct atlas *atlas, const struct site *site)
{
    const struct placement *placement = atlas->placement;
    uint32_t *starts = xcalloc(atlas->host_count + 1, sizeof *starts);
    for (uint32_t rank = 0; rank < placement->size; rank++)
        starts[placement->host_of[rank] + 1]++;
    for (size_t i = 0; i < atlas->host_count; i++) {
        starts[i + 1] += starts[i];
        atlas->hosts[i] = (struct atlas_host){.name = site->hosts->hosts[i].name,
                                              .topology = site->topologies[i],
                                              .ranks = atlas->ranks + starts[i]};
    }
    for (uint32_t rank = 0; rank < placement->size; rank++) {
        uint32_t host = placement->host_of[rank];
        atlas->ranks[starts[host] + atlas->hosts[host].count++] = rank;
    }
    free(starts);
}

/* All that bind_node's answer depends on. */
static struct bytebuf key_of(const struct bind_request *request)
{
    struct bytebuf key = {0};
    bytebuf_add(&key, &request->topology, sizeof(hwloc_topology_t));
    const struct holding *busy = holding_is_empty(request->busy) ? NULL : request->busy;
    bytebuf_add(&key, &busy, sizeof(const struct holding *));
    bytebuf_add(&key, &request->cpus_per_slot, sizeof request->cpus_per_slot);
    uint32_t done = 0;
    uint32_t end_of_app = 0;
    for (size_t app = 0; app < request->spec->app_count; app++) {
        end_of_app += request->spec->apps[app].count;
        while (done < request->count && request->ranks[done] < end_of_app)
            done++;
        bytebuf_add(&key, &done, sizeof done);
    }
    for (uint32_t i = 0; i < request->count && request->ranks[i] < request->cpu_lists->count; i++) {
        const char *list = request->cpu_lists->items[request->ranks[i]];
        bytebuf_add(&key, list, strlen(list) + 1);
    }
    return key;
}

static void describe_seats(struct atlas *atlas, struct atlas_page *page,
                           const struct bind_request *request)
{
    const struct policy *policy = request->policies;
    uint32_t end_of_app = policy->app->count;
    for (uint32_t i = 0; i < request->count; i++) {
        while (request->ranks[i] >= end_of_app)
            end_of_app += (++policy)->app->count;
        hwloc_const_bitmap_t cpus = page->seating.seats[i].cpus;
        char *text = NULL;
        if (cpus)
            hwloc_bitmap_list_asprintf(&text, cpus);
        strv_take(&page->cpu_texts, text);
        if (cpus && !atlas->warning && (uint32_t)hwloc_bitmap_weight(cpus) < policy->threads)
            atlas->warning = xasprintf("OMP_NUM_THREADS is %u, but rank %u is bound to only %d of "
                                       "the CPUs; use --cpus-per-rank %u",
                                       policy->threads, request->ranks[i],
                                       hwloc_bitmap_weight(cpus), policy->threads);
    }
}

static bool seat_host(struct atlas *atlas, struct atlas_host *host,
                      const struct bind_request *request, struct error *err)
{
    struct bytebuf key = key_of(request);
    struct atlas_page *page;
    HASH_FIND(hh, atlas->pages, key.data, key.size, page);
    if (page) {
        bytebuf_clear(&key);
    } else {
        page = xcalloc(1, sizeof *page);
        page->key = key;
        HASH_ADD_KEYPTR(hh, atlas->pages, key.data, key.size, page);
        if (!bind_node(request, &page->seating, err))
            return error_set(err, "%s %s", host->name, err->text);
        describe_seats(atlas, page, request);
    }
    host->seating = &page->seating;
    host->cpu_texts = page->cpu_texts.items;
    return true;
}

bool atlas_init(struct atlas *atlas, const struct mapping *mapping, const struct site *site,
                const struct placement *placement, bool shares_host, struct error *err)
{
    *atlas = (struct atlas){.placement = placement,
                            .hosts = xcalloc(site->hosts->count, sizeof *atlas->hosts),
                            .host_count = site->hosts->count,
                            .ranks = xcalloc(placement->size, sizeof *atlas->ranks)};
    group_by_host(atlas, site);
    for (struct atlas_host *host = atlas->hosts; host < atlas->hosts + atlas->host_count; host++) {
        size_t index = (size_t)(host - atlas->hosts);
        struct bind_request request = {.spec = mapping->spec,
                                       .policies = mapping->policies,
                                       .cpu_lists = &placement->cpu_lists,
                                       .topology = host->topology,
                                       .ranks = host->ranks,
                                       .count = host->count,
                                       .shares_host = shares_host,
                                       .busy = site->busy ? &site->busy[index] : NULL,
                                       .cpus_per_slot = site->hosts->hosts[index].cpus_per_slot};
        if (host->count > 0 && !seat_host(atlas, host, &request, err))
            return false;
    }
    return true;
}

void atlas_clear(struct atlas *atlas)
{
    struct atlas_page *page = atlas->pages;
    HASH_CLEAR(hh, atlas->pages);
    for (struct atlas_page *next; page; page = next) {
        next = page->hh.next;
        bytebuf_clear(&page->key);
        seating_clear(&page->seating);
        strv_clear(&page->cpu_texts);
        free(page);
    }
    free(atlas->hosts);
    free(atlas->ranks);
    free(atlas->warning);
    *atlas = (struct atlas){0};
}
