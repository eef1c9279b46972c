/* Merges the output of many inputs into one stream, without mixing their lines.
 *
 * An input is a local rank's pipe or a child daemon. One that has passed on part of a line holds
 * the flow until it ends that line. It loses the flow when others have waited for too long, since
 * it may be waiting for them. While the flow is blocked or held, inputs wait their turn and read
 * nothing, so a slow reader slows the ranks. */
#ifndef ORTED_IOF_FLOW_H
#define ORTED_IOF_FLOW_H

#include "opal/event/loop.h"
#include "orted/proto/message.h"

enum { STREAM_STDOUT, STREAM_STDERR, STREAMS };

struct flow_input {
    watch_fn *resume; /* its turn has come */
    void *arg;
    bool is_waiting;
    struct flow_input *prev, *next;
};

struct flow_sink {
    void (*put)(void *arg, const struct msg_output *piece);
    void (*end)(void *arg);
};

struct flow;

/* The flow ends when it has been sealed, and each input that was added has been removed. */
struct flow *flow_create(const struct flow_sink *sink, void *arg);
void flow_destroy(struct flow *flow);
void flow_add_input(struct flow *flow);
void flow_remove_input(struct flow *flow, struct flow_input *input);
void flow_seal(struct flow *flow);

/* Whether the input may put now. If not, it is resumed later. */
bool flow_take_turn(struct flow *flow, struct flow_input *input);
void flow_put(struct flow *flow, struct flow_input *input, const struct msg_output *piece);

void flow_set_blocked(struct flow *flow, bool blocked);

#endif
