/* Prunes libpmix's tables. The library keeps parts of every job until it is finalized,
 * which a DVM never does. */
#include "orted/pmi/pmix/internals.h"

#include <stdlib.h>
#include <utlist.h>

#if KNOWS_INTERNALS

/* The start of the hash store, whose header is not installed. It is missing if that is a plugin. */
extern struct {
    pmix_gds_base_component_t component;
    pmix_list_t sessions;
} pmix_mca_gds_hash_component __attribute__((weak));

/* Holds the reference that the library's table of clients had. */
struct former_client {
    pmix_peer_t *peer;
    struct former_client *next;
};

static struct former_client *former_clients;

bool internals_match(void)
{
    static const char release[] = "OpenPMIx " PMIX_VERSION;
    const char *running = PMIx_Get_version();
    return strncmp(running, release, sizeof release - 1) == 0 &&
           strchr(" ,", running[sizeof release - 1]);
}

pmix_namespace_t *internals_find_job(const char *name)
{
    pmix_namespace_t *job;
    PMIX_LIST_FOREACH (job, &pmix_globals.nspaces, pmix_namespace_t) {
        if (job->nspace && strcmp(job->nspace, name) == 0)
            return job;
    }
    return NULL;
}

void internals_pin_ranks(const char *name)
{
    pmix_namespace_t *job = internals_match() ? internals_find_job(name) : NULL;
    if (!job)
        return;
    pmix_rank_info_t *rank;
    PMIX_LIST_FOREACH (rank, &job->ranks, pmix_rank_info_t) {
        rank->super.super.obj_reference_count = INT32_MAX / 2;
    }
}

/* Only the job's list and the clients refer to a rank. A refused client also leaves its place in
 * their table noted at the rank, and 5.0 would disconnect whoever has that place now. */
void internals_unpin_ranks(const char *name)
{
    pmix_namespace_t *job = internals_match() ? internals_find_job(name) : NULL;
    if (!job)
        return;
    pmix_rank_info_t *rank;
    PMIX_LIST_FOREACH (rank, &job->ranks, pmix_rank_info_t) {
        rank->super.super.obj_reference_count = 1;
        rank->peerid = -1;
    }
    for (int i = 0; i < pmix_server_globals.clients.size; i++) {
        pmix_peer_t *peer = pmix_pointer_array_get_item(&pmix_server_globals.clients, i);
        if (peer && peer->nptr == job && peer->info) {
            PMIX_RETAIN(peer->info);
            peer->info->peerid = i;
        }
    }
}

static void take_clients(const char *name)
{
    pmix_pointer_array_t *clients = &pmix_server_globals.clients;
    for (int i = 0; i < clients->size; i++) {
        pmix_peer_t *peer = pmix_pointer_array_get_item(clients, i);
        if (!peer || !peer->nptr || !peer->nptr->nspace || strcmp(peer->nptr->nspace, name) != 0)
            continue;
        pmix_pointer_array_set_item(clients, i, NULL);
        struct former_client *client = xmalloc(sizeof *client);
        client->peer = peer;
        LL_PREPEND(former_clients, client);
    }
}

/* While a socket is open, its handlers use the peer without a reference of their own. */
static void release_disconnected_clients(void)
{
    for (struct former_client **link = &former_clients; *link;) {
        struct former_client *client = *link;
        if (client->peer->sd >= 0) {
            link = &client->next;
            continue;
        }
        *link = client->next;
        PMIX_RELEASE(client->peer);
        free(client);
    }
}

/* Each job holds a reference to its session, and the list has the last. */
static void release_unused_sessions(void)
{
    if (!&pmix_mca_gds_hash_component)
        return;
    pmix_list_t *sessions = &pmix_mca_gds_hash_component.sessions;
    pmix_list_item_t *session, *next;
    PMIX_LIST_FOREACH_SAFE (session, next, sessions, pmix_list_item_t) {
        if (session->super.obj_reference_count == 1) {
            pmix_list_remove_item(sessions, session);
            PMIX_RELEASE(session);
        }
    }
}

/* One that we were told of, has a timer, or is complete will be freed by the library. */
static bool is_abandoned(pmix_server_trkr_t *collective)
{
    if (collective->host_called || collective->event_active || collective->nlocal == 0 ||
        !pmix_list_is_empty(&collective->local_cbs))
        return false;
    for (size_t i = 0; i < collective->npcs; i++)
        if (internals_find_job(collective->pcs[i].nspace))
            return false;
    return true;
}

/* Those that still waited for a rank which never connected. */
static void release_abandoned_collectives(void)
{
    pmix_list_t *collectives = &pmix_server_globals.collectives;
    pmix_server_trkr_t *collective, *next;
    PMIX_LIST_FOREACH_SAFE (collective, next, collectives, pmix_server_trkr_t) {
        if (is_abandoned(collective)) {
            pmix_list_remove_item(collectives, &collective->super);
            PMIX_RELEASE(collective);
        }
    }
}

/* Ours, for the data of ranks that never committed any. */
static void fail_data_requests(const char *name)
{
    pmix_list_t *requests = &pmix_server_globals.remote_pnd;
    pmix_dmdx_remote_t *request, *next;
    PMIX_LIST_FOREACH_SAFE (request, next, requests, pmix_dmdx_remote_t) {
        if (strcmp(request->cd->proc.nspace, name) == 0) {
            pmix_list_remove_item(requests, &request->super);
            request->cd->cbfunc(PMIX_ERR_NOT_FOUND, NULL, 0, request->cd->cbdata);
            PMIX_RELEASE(request);
        }
    }
}

/* The library lists the clients that left without finalizing in an event for the daemon, which has
 * no use for it. It copies the whole list for each, and lets go only after a second with none. */
static void drop_news_of_lost_clients(void)
{
    pmix_event_chain_t *event, *next;
    PMIX_LIST_FOREACH_SAFE (event, next, &pmix_globals.cached_events, pmix_event_chain_t) {
        if (event->status == PMIX_ERR_LOST_CONNECTION && event->range == PMIX_RANGE_PROC_LOCAL) {
            pmix_list_remove_item(&pmix_globals.cached_events, &event->super);
            PMIX_RELEASE(event);
        }
    }
}

void internals_forget_job(const char *name)
{
    if (!internals_match())
        return;
    take_clients(name);
    release_disconnected_clients();
    if (!former_clients) /* one could still join a collective */
        release_abandoned_collectives();
    release_unused_sessions();
    fail_data_requests(name);
    drop_news_of_lost_clients();
}

void internals_list_departed(const char *prefix, struct strv *names)
{
    if (!internals_match())
        return;
    for (int i = 0; i < pmix_server_globals.clients.size; i++) {
        const pmix_peer_t *peer = pmix_pointer_array_get_item(&pmix_server_globals.clients, i);
        const char *name = peer && peer->sd < 0 && peer->nptr ? peer->nptr->nspace : NULL;
        if (name && strncmp(name, prefix, strlen(prefix)) == 0)
            strv_add(names, name);
    }
}

#else

void internals_pin_ranks(const char *name)
{
}

void internals_unpin_ranks(const char *name)
{
}

void internals_forget_job(const char *name)
{
}

void internals_list_departed(const char *prefix, struct strv *names)
{
}

#endif
