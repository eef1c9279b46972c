/* Where a job's output leaves the root: the submitter's stdout and stderr, and the ranks' files. */
#ifndef ORTED_IOF_OUTLET_H
#define ORTED_IOF_OUTLET_H

#include "orted/iof/flow.h"

struct outlet;

struct outlet_handlers {
    /* outlet_is_done may have become true. */
    void (*on_progress)(void *arg);
    /* Output is being lost, for another reason than a reader that has gone. */
    void (*on_failure)(void *arg, const char *text);
};

struct stdio_plan outlet_inspect(const int fds[STREAMS]);

/* Borrows the descriptors. */
struct outlet *outlet_create(const struct job *job, const int fds[STREAMS],
                             const struct outlet_handlers *handlers, void *arg, struct error *err);

/* Drops what has not been written. */
void outlet_destroy(struct outlet *outlet);

/* `fn` hears when a flow that was full has room again, or has lost its reader. */
typedef void outlet_room_fn(void *arg, uint8_t flow, bool is_closed);
void outlet_set_supplier(struct outlet *outlet, outlet_room_fn *fn, void *arg);

/* Always takes the piece. Returns whether its flow has room for more. */
bool outlet_put(struct outlet *outlet, const struct msg_output *piece);
void outlet_end(struct outlet *outlet, uint8_t flow);

/* Prints a message of the runtime on stderr, in order with the ranks' lines. */
void outlet_notice(struct outlet *outlet, const char *text);

/* Every flow has ended, and everything has been written. */
bool outlet_is_done(struct outlet *outlet);
bool outlet_lost_reader(const struct outlet *outlet);

/* Other jobs write to its descriptors too, and must not tear its lines. */
void outlet_share(struct outlet *outlet);

#endif
