#include "orted/coll/events.h"

#include <stdlib.h>

void events_spread(const struct team *team, uint32_t from, enum message_type type, const void *body)
{
    struct tree *tree = team->tree;
    struct idset others = {0};
    IDSET_FOREACH (&team->children, child) {
        if (child != from)
            idset_add(&others, child);
    }
    tree_send_down(tree, &others, type, body);
    idset_clear(&others);
    if (!team_is_root(team) && from != shape_parent(tree->shape, tree->self))
        tree_send_up(tree, type, body);
}

/* Nobody misses a rank that has finalized, whatever becomes of it then. */
static bool is_death(const struct rank_report *report)
{
    if (report->event != RANK_EXITED)
        return report->event == RANK_DROPPED;
    return report->wireup == WIREUP_JOINED || (report->wireup == WIREUP_NONE && report->code != 0);
}

void events_announce_deaths(const struct team *team, const struct msg_reports *batch)
{
    if (!team_is_root(team) || !team->job->plan.spec.tolerates_faults)
        return;
    struct msg_deaths deaths = {batch->job, xcalloc(batch->count, sizeof *deaths.ranks), 0};
    for (size_t i = 0; i < batch->count; i++)
        if (is_death(&batch->reports[i]))
            deaths.ranks[deaths.count++] = batch->reports[i].rank;
    if (deaths.count > 0)
        tree_send(team->tree, ROOT_DAEMON, MSG_DEATHS, &deaths);
    free(deaths.ranks);
}
