/* Passes a child daemon's output to a flow, and gives the child credit for what has passed.
 * So what waits here is never much more than one window. */
#ifndef ORTED_IOF_RELAY_H
#define ORTED_IOF_RELAY_H

#include "orted/iof/flow.h"
#include "orted/rml/team.h"

#define OUTPUT_WINDOW ((int64_t)512 << 10)

/* The credit that a piece costs. Even an empty one takes memory. */
static inline int64_t output_cost(const struct msg_output *piece)
{
    return (int64_t)piece->data.size + 128;
}

struct relay;

/* With this daemon as the `child`, it is a plain queue. */
struct relay *relay_create(struct flow *flow, uint8_t flow_index, const struct team *team,
                           uint32_t child);

/* Accepts NULL. It does not tell the flow, which must be destroyed too. */
void relay_destroy(struct relay *relay);

/* Takes the piece's data. */
void relay_put(struct relay *relay, struct msg_output *piece);

/* Nothing more will come. */
void relay_end(struct relay *relay);
bool relay_expects_more(const struct relay *relay);

/* Whether a whole window waits here. */
bool relay_is_full(const struct relay *relay);

#endif
