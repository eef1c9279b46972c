#include "orted/iof/relay.h"

#include <stdlib.h>
#include <utlist.h>

struct waiting_piece {
    struct msg_output piece;
    struct waiting_piece *prev, *next;
};

struct relay {
    struct flow *flow;
    struct flow_input input;
    const struct team *team;
    uint32_t child;
    struct msg_credit owed;
    struct waiting_piece *queue;
    int64_t queued;
    bool is_ending, has_ended;
};

static void drop_first(struct relay *relay)
{
    struct waiting_piece *first = relay->queue;
    DL_DELETE(relay->queue, first);
    relay->queued -= output_cost(&first->piece);
    free(first->piece.data.data);
    free(first);
}

static void pump(void *arg)
{
    struct relay *relay = arg;
    while (relay->queue && flow_take_turn(relay->flow, &relay->input)) {
        flow_put(relay->flow, &relay->input, &relay->queue->piece);
        relay->owed.bytes += (uint64_t)output_cost(&relay->queue->piece);
        drop_first(relay);
    }
    if (relay->owed.bytes >= OUTPUT_WINDOW / 4 && relay->child != relay->team->tree->self) {
        tree_send(relay->team->tree, relay->child, MSG_OUTPUT_CREDIT, &relay->owed);
        relay->owed.bytes = 0;
    }
    if (relay->is_ending && !relay->queue && !relay->has_ended) {
        relay->has_ended = true;
        flow_remove_input(relay->flow, &relay->input);
    }
}

void relay_put(struct relay *relay, struct msg_output *piece)
{
    if (relay->is_ending)
        return;
    struct waiting_piece *last = xcalloc(1, sizeof *last);
    last->piece = *piece;
    relay->queued += output_cost(piece);
    piece->data = (struct dss_bytes){0};
    DL_APPEND(relay->queue, last);
    pump(relay);
}

bool relay_expects_more(const struct relay *relay)
{
    return !relay->is_ending;
}

bool relay_is_full(const struct relay *relay)
{
    return relay->queued >= OUTPUT_WINDOW;
}

void relay_end(struct relay *relay)
{
    relay->is_ending = true;
    pump(relay);
}

struct relay *relay_create(struct flow *flow, uint8_t flow_index, const struct team *team,
                           uint32_t child)
{
    struct relay *relay = xmalloc(sizeof *relay);
    *relay = (struct relay){.flow = flow,
                            .input = {.resume = pump, .arg = relay},
                            .team = team,
                            .child = child,
                            .owed = {.job = team->job->plan.id, .flow = flow_index}};
    flow_add_input(flow);
    return relay;
}

void relay_destroy(struct relay *relay)
{
    while (relay && relay->queue)
        drop_first(relay);
    free(relay);
}
