/* One event plugin at work: its thread, and the queue that keeps the loop from waiting for it. */
#ifndef ORTED_SINK_SINK_H
#define ORTED_SINK_SINK_H

#include "orted/event.h"

struct sink_plan {
    const struct event_component *component;
    const struct strv *settings; /* "name=value"; copied */
    int out_fd, err_fd;          /* or -1; duplicated */
    bool serves_all_jobs;
    bool is_awaited; /* when it is closed, for as long as it makes progress; else briefly */
};

/* Comes from the loop, once: after a failure, with its text, or after sink_close, with NULL. */
typedef void sink_end_fn(void *arg, const char *failure);

struct sink *sink_start(const struct sink_plan *plan, sink_end_fn *on_end, void *arg,
                        struct error *err);
void sink_put(struct sink *sink, const struct orted_event *event);
/* It gets what is queued, and no more. */
void sink_close(struct sink *sink);
/* A thread that still runs is left to finish by itself. */
void sink_destroy(struct sink *sink);

#endif
