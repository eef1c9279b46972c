#include "orted/rml/team.h"

#include <stdlib.h>

void team_init(struct team *team, struct tree *tree, const struct job *job)
{
    const struct map *map = &job->plan.map;
    *team = (struct team){tree, job, {0}, xcalloc(map->node_count, sizeof *team->branch_of)};
    for (size_t node = 0; node < map->node_count; node++) {
        uint32_t hop = shape_next_hop(tree->shape, tree->self, map->daemons[node]);
        team->branch_of[node] = hop < tree->self ? NOT_BELOW : hop;
        if (hop > tree->self)
            idset_add(&team->children, hop);
    }
}

void team_clear(struct team *team)
{
    idset_clear(&team->children);
    free(team->branch_of);
}

bool team_is_root(const struct team *team)
{
    return team->tree->self == ROOT_DAEMON;
}

uint32_t team_branch(const struct team *team, uint32_t rank)
{
    return team->branch_of[team->job->node_of[rank]];
}

void team_fail(const struct team *team, const char *text)
{
    struct msg_status failure = {team->job->plan.id, EXIT_RUNTIME, (char *)text};
    tree_send(team->tree, ROOT_DAEMON, MSG_FAILED, &failure);
}
