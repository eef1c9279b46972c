#include "orted/iof/flow.h"

#include <stdlib.h>
#include <utlist.h>

#define MAX_HOLD_SECONDS 2.0

struct flow {
    const struct flow_sink *sink;
    void *arg;
    size_t inputs; /* plus one, until it is sealed */
    bool is_blocked;
    struct flow_input *holder;
    struct flow_input *waiting;
    struct watch *wake, *hold_limit;
};

static void stop_waiting(struct flow *flow, struct flow_input *input)
{
    if (input->is_waiting)
        DL_DELETE(flow->waiting, input);
    input->is_waiting = false;
}

static struct flow_input *next_in_turn(const struct flow *flow)
{
    if (flow->is_blocked)
        return NULL;
    if (flow->holder)
        return flow->holder->is_waiting ? flow->holder : NULL;
    return flow->waiting;
}

/* The holder's time runs only while it alone keeps the others waiting. */
static void schedule(struct flow *flow)
{
    if (next_in_turn(flow))
        watch_trigger(flow->wake);
    if (!flow->holder || !flow->waiting || flow->is_blocked)
        watch_enable(flow->hold_limit, false);
    else if (!watch_is_pending(flow->hold_limit))
        watch_after(flow->hold_limit, MAX_HOLD_SECONDS);
}

static void on_wake(void *arg)
{
    struct flow *flow = arg;
    for (struct flow_input *input; (input = next_in_turn(flow));) {
        stop_waiting(flow, input);
        input->resume(input->arg);
    }
    schedule(flow);
}

static void on_hold_limit(void *arg)
{
    struct flow *flow = arg;
    flow->holder = NULL;
    on_wake(flow);
}

bool flow_take_turn(struct flow *flow, struct flow_input *input)
{
    if (!flow->is_blocked && (!flow->holder || flow->holder == input)) {
        stop_waiting(flow, input);
        return true;
    }
    if (!input->is_waiting)
        DL_APPEND(flow->waiting, input);
    input->is_waiting = true;
    schedule(flow);
    return false;
}

void flow_put(struct flow *flow, struct flow_input *input, const struct msg_output *piece)
{
    const struct dss_bytes *data = &piece->data;
    bool ends_line = piece->is_last || data->size == 0 || data->data[data->size - 1] == '\n';
    flow->holder = ends_line || (piece->yields && !flow->holder) ? NULL : input;
    if (piece->continues)
        watch_enable(flow->hold_limit, false);
    flow->sink->put(flow->arg, piece);
    schedule(flow);
}

void flow_set_blocked(struct flow *flow, bool blocked)
{
    flow->is_blocked = blocked;
    schedule(flow);
}

void flow_add_input(struct flow *flow)
{
    flow->inputs++;
}

void flow_seal(struct flow *flow)
{
    if (--flow->inputs == 0)
        flow->sink->end(flow->arg);
}

void flow_remove_input(struct flow *flow, struct flow_input *input)
{
    stop_waiting(flow, input);
    if (flow->holder == input)
        flow->holder = NULL;
    schedule(flow);
    flow_seal(flow);
}

struct flow *flow_create(const struct flow_sink *sink, void *arg)
{
    struct flow *flow = xmalloc(sizeof *flow);
    *flow = (struct flow){.sink = sink,
                          .arg = arg,
                          .inputs = 1,
                          .wake = watch_timer(on_wake, flow),
                          .hold_limit = watch_timer(on_hold_limit, flow)};
    return flow;
}

void flow_destroy(struct flow *flow)
{
    if (!flow)
        return;
    watch_destroy(flow->wake);
    watch_destroy(flow->hold_limit);
    free(flow);
}
