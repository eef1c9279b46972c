#include "orted/coll/modex.h"

#include <stdlib.h>
#include <utlist.h>

#include "opal/event/loop.h"

/* What an ended rank committed is found at once; for anything else libpmix waits for ever. */
#define LOOKUP_TIME_AFTER_END 1.0

/* Another daemon's request, while the data is looked up here. */
struct lookup {
    struct modex *modex;
    uint32_t from;
    uint32_t ticket;
    struct msg_modex reply;
    struct watch *deadline;
    struct lookup *prev, *next;
};

struct modex {
    const struct team *team;
    const struct idset *ended;
    modex_lookup_fn *lookup;
    void *arg;
    struct requests fetches, tickets;
    struct lookup *lookups;
    struct idset lost; /* daemons, each with its subtree */
};

void modex_fetch(struct modex *modex, const struct job *job, uint32_t rank, double timeout,
                 request_fn *fn, void *arg)
{
    uint32_t daemon = job_daemon_of(job, rank);
    if (shape_is_within_any(modex->team->tree->shape, daemon, &modex->lost)) {
        fn(arg, REQUEST_UNREACHABLE, NULL);
        return;
    }
    struct msg_modex request = {
        .job = job->plan.id, .rank = rank, .asker = modex->team->job->plan.id};
    request.request = requests_add(&modex->fetches, daemon, timeout, fn, arg);
    tree_send(modex->team->tree, daemon, MSG_MODEX_REQUEST, &request);
}

void modex_on_reply(struct modex *modex, struct msg_modex *reply)
{
    requests_end(&modex->fetches, reply->request, (enum request_end)reply->status, &reply->data);
}

static void on_looked_up(void *arg, enum request_end end, void *answer)
{
    struct lookup *lookup = arg;
    struct modex *modex = lookup->modex;
    DL_DELETE(modex->lookups, lookup);
    lookup->reply.job = lookup->reply.asker;
    lookup->reply.status = (int32_t)end;
    lookup->reply.data = answer ? *(struct dss_bytes *)answer : (struct dss_bytes){0};
    tree_send(modex->team->tree, lookup->from, MSG_MODEX_REPLY, &lookup->reply);
    watch_destroy(lookup->deadline);
    free(lookup);
}

void modex_supply(struct modex *modex, uint32_t ticket, struct dss_bytes *data)
{
    requests_end(&modex->tickets, ticket, data ? REQUEST_ANSWERED : REQUEST_NOT_FOUND, data);
}

static void on_deadline(void *arg)
{
    const struct lookup *lookup = arg;
    modex_supply(lookup->modex, lookup->ticket, NULL);
}

static void limit_if_rank_ended(struct lookup *lookup)
{
    if (!lookup->deadline && idset_has(lookup->modex->ended, lookup->reply.rank)) {
        lookup->deadline = watch_timer(on_deadline, lookup);
        watch_after(lookup->deadline, LOOKUP_TIME_AFTER_END);
    }
}

void modex_on_request(struct modex *modex, uint32_t from, const struct msg_modex *request)
{
    struct lookup *lookup = xmalloc(sizeof *lookup);
    *lookup = (struct lookup){.modex = modex, .from = from, .reply = *request};
    lookup->ticket = requests_add(&modex->tickets, from, 0, on_looked_up, lookup);
    DL_APPEND(modex->lookups, lookup);
    limit_if_rank_ended(lookup);
    modex->lookup(modex->arg, request->rank, lookup->ticket);
}

void modex_refuse(struct tree *tree, uint32_t from, const struct msg_modex *request)
{
    tree_send(tree, from, MSG_MODEX_REPLY,
              &(struct msg_modex){
                  .job = request->asker, .request = request->request, .status = REQUEST_NOT_FOUND});
}

void modex_on_ranks_ended(struct modex *modex)
{
    struct lookup *lookup;
    DL_FOREACH (modex->lookups, lookup) {
        limit_if_rank_ended(lookup);
    }
}

void modex_on_daemon_lost(struct modex *modex, uint32_t daemon)
{
    idset_add(&modex->lost, daemon);
    requests_fail_subtree(&modex->tickets, modex->team->tree->shape, daemon);
    requests_fail_subtree(&modex->fetches, modex->team->tree->shape, daemon);
}

struct modex *modex_create(const struct team *team, const struct idset *ended,
                           modex_lookup_fn *lookup, void *arg)
{
    struct modex *modex = xmalloc(sizeof *modex);
    *modex = (struct modex){.team = team, .ended = ended, .lookup = lookup, .arg = arg};
    return modex;
}

void modex_destroy(struct modex *modex)
{
    if (!modex)
        return;
    modex_on_daemon_lost(modex, ROOT_DAEMON);
    idset_clear(&modex->lost);
    free(modex);
}
