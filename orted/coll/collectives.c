#include "orted/coll/collectives.h"

#include <stdlib.h>
#include <utlist.h>

#include "opal/event/loop.h"
#include "opal/util/bytebuf.h"

struct round {
    struct msg_collective state; /* owns the ranks and name; its data stays empty */
    struct bytebuf data;
    struct idset arrived, awaited; /* branches: this daemon, and its children */
    bool was_passed_up;

    collective_fn *fn; /* this node's caller, while it waits */
    void *arg;
    struct watch *deadline;
    struct round *prev, *next;
};

struct collectives {
    const struct team *team;
    const struct idset *ended;
    struct round *rounds; /* oldest first */
};

static void answer(struct round *round, enum collective_end end, const struct dss_bytes *data)
{
    collective_fn *fn = round->fn;
    round->fn = NULL;
    if (fn)
        fn(round->arg, end, data);
}

static void finish(struct collectives *all, struct round *round, enum collective_end end,
                   const struct dss_bytes *data)
{
    DL_DELETE(all->rounds, round);
    answer(round, end, data);
    watch_destroy(round->deadline);
    idset_clear(&round->arrived);
    idset_clear(&round->awaited);
    bytebuf_clear(&round->data);
    free(round->state.ranks);
    free(round->state.name);
    free(round);
}

static void release(struct collectives *all, struct round *round,
                    const struct msg_collective *result)
{
    idset_remove(&round->arrived, all->team->tree->self);
    tree_send_down(all->team->tree, &round->arrived, MSG_RELEASE, result);
    finish(all, round, result->is_partial ? COLLECTIVE_PARTIAL : COLLECTIVE_WHOLE, &result->data);
}

static void pass_on_if_complete(struct collectives *all, struct round *round)
{
    if (round->awaited.count > 0 || round->was_passed_up)
        return;
    struct msg_collective merged = round->state;
    merged.data = (struct dss_bytes){round->data.data, round->data.size};
    if (team_is_root(all->team)) {
        release(all, round, &merged);
        return;
    }
    tree_send_up(all->team->tree, MSG_CONTRIBUTION, &merged);
    round->was_passed_up = true;
    bytebuf_clear(&round->data);
}

static void find_awaited(const struct collectives *all, struct round *round)
{
    const struct msg_collective *key = &round->state;
    uint32_t size = all->team->job->size;
    idset_clear(&round->awaited);
    for (uint32_t i = 0; i < (key->rank_count ? key->rank_count : size); i++) {
        uint32_t rank = key->rank_count ? key->ranks[i] : i;
        uint32_t branch = rank < size ? team_branch(all->team, rank) : NOT_BELOW;
        if (branch == NOT_BELOW || idset_has(&round->arrived, branch))
            continue;
        if (idset_has(all->ended, rank))
            round->state.is_partial = true;
        else
            idset_add(&round->awaited, branch);
    }
}

static bool same_key(const struct msg_collective *a, const struct msg_collective *b)
{
    return a->kind == b->kind && a->rank_count == b->rank_count &&
           dss_compare(DSS_STRING, &a->name, &b->name) == 0 &&
           (!a->rank_count || memcmp(a->ranks, b->ranks, a->rank_count * sizeof *a->ranks) == 0);
}

static struct round *round_for(struct collectives *all, uint32_t branch,
                               const struct msg_collective *part)
{
    struct round *round;
    DL_FOREACH (all->rounds, round) {
        if (same_key(&round->state, part) && !round->was_passed_up &&
            !idset_has(&round->arrived, branch))
            return round;
    }
    round = xcalloc(1, sizeof *round);
    round->state = *part;
    round->state.ranks = xmemdup(part->ranks, part->rank_count * sizeof *part->ranks);
    round->state.name = xstrdup(part->name);
    round->state.data = (struct dss_bytes){0};
    idset_add(&round->arrived, branch);
    find_awaited(all, round);
    DL_APPEND(all->rounds, round);
    return round;
}

static void contribute(struct collectives *all, struct round *round, uint32_t branch,
                       const struct msg_collective *part)
{
    if (!tree_can_carry(all->team->tree, part->job, round->data.size + part->data.size))
        return;
    idset_add(&round->arrived, branch);
    idset_remove(&round->awaited, branch);
    round->state.is_partial |= part->is_partial;
    bytebuf_add(&round->data, part->data.data, part->data.size);
    pass_on_if_complete(all, round);
}

/* The round stays, because the other nodes still count on this one's part. */
static void on_deadline(void *arg)
{
    answer(arg, COLLECTIVE_TIMED_OUT, &(struct dss_bytes){0});
}

void collectives_join(struct collectives *all, const struct msg_collective *part, double timeout,
                      collective_fn *fn, void *arg)
{
    uint32_t self = all->team->tree->self;
    struct round *round = round_for(all, self, part);
    round->fn = fn;
    round->arg = arg;
    if (timeout > 0) {
        round->deadline = watch_timer(on_deadline, round);
        watch_after(round->deadline, timeout);
    }
    contribute(all, round, self, part);
}

void collectives_on_contribution(struct collectives *all, uint32_t child,
                                 const struct msg_collective *part)
{
    contribute(all, round_for(all, child, part), child, part);
}

void collectives_on_release(struct collectives *all, const struct msg_collective *result)
{
    struct round *round;
    DL_FOREACH (all->rounds, round) {
        if (same_key(&round->state, result) && round->was_passed_up) {
            release(all, round, result);
            return;
        }
    }
}

void collectives_on_ranks_ended(struct collectives *all)
{
    struct round *round, *next;
    DL_FOREACH_SAFE (all->rounds, round, next) {
        find_awaited(all, round);
        pass_on_if_complete(all, round);
    }
}

struct collectives *collectives_create(const struct team *team, const struct idset *ended)
{
    struct collectives *all = xmalloc(sizeof *all);
    *all = (struct collectives){team, ended, NULL};
    return all;
}

void collectives_destroy(struct collectives *all)
{
    while (all && all->rounds)
        finish(all, all->rounds, COLLECTIVE_GONE, &(struct dss_bytes){0});
    free(all);
}
