/* Starts a DVM, and talks to a root. */
#ifndef ORTED_TOOLS_CONTROL_H
#define ORTED_TOOLS_CONTROL_H

#include "opal/event/loop.h"
#include "orted/proto/message.h"
#include "orted/tools/private_root.h"

/* Returns when the DVM of the present settings is ready. Unless it is detached, it lasts until
 * `root->socket` is closed. */
bool control_start(struct private_root *root, bool is_detached, struct error *err);

/* Each of these borrows a socket from rendezvous_connect, which then serves for no other. */
bool control_ask(int socket, const struct msg_ask *ask, struct msg_census *census,
                 struct error *err);
bool control_order(int socket, enum message_type type, const void *order, struct error *err);

/* Has the root write the events of a job, or for 0 of all, to our stdout. Returns whether the
 * stream came to its end; whoever stops the loop before that cuts it short. */
bool control_watch(int socket, uint32_t job, struct error *err);

/* control_ask for a caller that runs the loop. `on_end` is called when the root has answered, gone,
 * or been silent for `patience` seconds, where 0 is for ever. */
struct call *control_begin_ask(int socket, const struct msg_ask *ask, double patience,
                               struct msg_census *census, watch_fn *on_end, void *arg);
/* Must be called from `on_end`, or before it. Returns whether the census was filled. */
bool control_end_ask(struct call *call);

/* Returns when the daemon has gone. */
bool control_stop(int socket, struct error *err);

#endif
