/* Looks into the collectives for which libpmix still gathers this node's ranks. It tells nobody
 * who waits in one, and it counts on ranks that have gone. */
#include <stdlib.h>

#include "orted/pmi/pmix/internals.h"

struct inquiry {
    char *job_name;
    struct idset ranks;
    fencing_fn *fn;
    void *arg;
};

#if KNOWS_INTERNALS

static void add_callers(pmix_server_trkr_t *collective, const char *name, struct idset *ranks)
{
    pmix_server_caddy_t *caller;
    PMIX_LIST_FOREACH (caller, &collective->local_cbs, pmix_server_caddy_t) {
        const pmix_name_t *proc = &caller->peer->info->pname;
        if (strcmp(proc->nspace, name) == 0)
            idset_add(ranks, proc->rank);
    }
}

static void find_waiting(struct inquiry *inquiry)
{
    if (!internals_match())
        return;
    pmix_server_trkr_t *collective;
    PMIX_LIST_FOREACH (collective, &pmix_server_globals.collectives, pmix_server_trkr_t) {
        add_callers(collective, inquiry->job_name, &inquiry->ranks);
    }
}

/* One with a timer ends by that. */
static bool is_gathering_in(pmix_server_trkr_t *collective, const char *name)
{
    for (size_t i = 0; i < collective->npcs; i++)
        if (strcmp(collective->pcs[i].nspace, name) != 0)
            return false;
    return collective->type == PMIX_FENCENB_CMD && collective->def_complete &&
           !collective->host_called && !collective->event_active &&
           !pmix_list_is_empty(&collective->local_cbs) &&
           pmix_list_get_size(&collective->local_cbs) < collective->nlocal;
}

static bool awaits_only(pmix_server_trkr_t *fence, pmix_namespace_t *job, const struct idset *ended)
{
    struct idset named = {0}, arrived = {0};
    bool names_all = false, awaits_others = false;
    for (size_t i = 0; i < fence->npcs; i++) {
        names_all |= fence->pcs[i].rank >= job->nprocs;
        if (!names_all)
            idset_add(&named, fence->pcs[i].rank);
    }
    add_callers(fence, job->nspace, &arrived);
    pmix_rank_info_t *local;
    PMIX_LIST_FOREACH (local, &job->ranks, pmix_rank_info_t) {
        uint32_t rank = local->pname.rank;
        awaits_others |= (names_all || idset_has(&named, rank)) && !idset_has(&arrived, rank) &&
                         !idset_has(ended, rank);
    }
    idset_clear(&named);
    idset_clear(&arrived);
    return !awaits_others;
}

/* This is what the library does itself for a client that it loses in the midst of a fence. */
static void pass_on_fences(const struct inquiry *inquiry)
{
    pmix_namespace_t *job = internals_match() ? internals_find_job(inquiry->job_name) : NULL;
    if (!job)
        return;
    const pmix_info_t partial = {.key = PMIX_LOCAL_COLLECTIVE_STATUS,
                                 .value = {PMIX_STATUS, {.status = PMIX_ERR_PARTIAL_SUCCESS}}};
    pmix_server_trkr_t *fence;
    PMIX_LIST_FOREACH (fence, &pmix_server_globals.collectives, pmix_server_trkr_t) {
        if (!is_gathering_in(fence, job->nspace) || !awaits_only(fence, job, &inquiry->ranks))
            continue;
        fence->host_called = true;
        pmix_status_t status = upcalls.fence_nb(fence->pcs, fence->npcs, &partial, 1, NULL, 0,
                                                fence->modexcbfunc, fence);
        if (status != PMIX_SUCCESS)
            fence->modexcbfunc(status, NULL, 0, fence, NULL, NULL);
    }
}

#else

static void find_waiting(struct inquiry *inquiry)
{
}

static void pass_on_fences(const struct inquiry *inquiry)
{
}

#endif

static void finish(void *arg)
{
    struct inquiry *inquiry = arg;
    if (inquiry->fn)
        inquiry->fn(inquiry->arg, &inquiry->ranks);
    idset_clear(&inquiry->ranks);
    free(inquiry->job_name);
    free(inquiry);
}

static void on_listing(pmix_status_t status, void *inquiry)
{
    find_waiting(inquiry);
    host_post(finish, inquiry);
}

void fences_list_waiting(const char *job_name, fencing_fn *fn, void *arg)
{
    struct inquiry inquiry = {.job_name = xstrdup(job_name), .fn = fn, .arg = arg};
    run_on_library_thread(on_listing, xmemdup(&inquiry, sizeof inquiry));
}

static void on_sparing(pmix_status_t status, void *inquiry)
{
    pass_on_fences(inquiry);
    finish(inquiry);
}

void fences_spare_ended(const char *job_name, const struct idset *ended)
{
    struct inquiry inquiry = {.job_name = xstrdup(job_name)};
    IDSET_FOREACH (ended, rank) {
        idset_add(&inquiry.ranks, rank);
    }
    run_on_library_thread(on_sparing, xmemdup(&inquiry, sizeof inquiry));
}
