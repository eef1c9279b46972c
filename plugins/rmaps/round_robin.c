/* Fills the nodes' slots, one node after the other or all in turn, and spreads the rest evenly. */
#include <sys/param.h>

#include "orted/rmaps.h"

/* How many ranks a node gets each time that its turn comes. */
static uint32_t helping(const struct rmaps_request *request, const struct rmaps_node *node,
                        bool is_past_slots)
{
    if (request->by_node || (is_past_slots && !request->wraps))
        return 1;
    return MAX(1, request->spans ? node->objects : node->slots);
}

/* Returns the ranks that are left. Many rounds go at once, so that the time does not grow with
 * the number of ranks. */
static uint32_t deal(const struct rmaps_request *request, uint32_t left, bool is_past_slots)
{
    while (left > 0) {
        uint64_t round = 0;
        for (size_t i = 0; i < request->node_count; i++) {
            const struct rmaps_node *node = &request->nodes[i];
            if (node->ranks < (is_past_slots ? node->limit : node->slots))
                round += helping(request, node, is_past_slots);
        }
        if (round == 0)
            break;
        uint64_t rounds = MAX(1, left / round);
        for (size_t i = 0; i < request->node_count; i++) {
            struct rmaps_node *node = &request->nodes[i];
            uint32_t room = (is_past_slots ? node->limit : node->slots) - node->ranks;
            uint32_t more =
                (uint32_t)MIN(MIN(room, left), rounds * helping(request, node, is_past_slots));
            node->ranks += more;
            left -= more;
        }
    }
    return left;
}

static void share_out(const struct rmaps_request *request)
{
    deal(request, deal(request, request->ranks, false), true);
}

const struct rmaps_component rmaps_round_robin_component = {
    .base = {.name = "round_robin", .interface_version = RMAPS_INTERFACE_VERSION},
    .share_out = share_out,
};
