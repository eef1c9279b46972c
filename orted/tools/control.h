/* Starts a DVM and talks to it, one request at a time. */
#ifndef ORTED_TOOLS_CONTROL_H
#define ORTED_TOOLS_CONTROL_H

#include "orted/proto/message.h"
#include "orted/tools/private_root.h"

/* Returns when the DVM of the present settings is ready. Unless it is detached, it lasts until
 * `root->socket` is closed. */
bool control_start(struct private_root *root, bool is_detached, struct error *err);

/* Each of these borrows a socket from rendezvous_connect, which then serves for no other. */
bool control_ask(int socket, const struct msg_ask *ask, struct msg_census *census,
                 struct error *err);
bool control_order(int socket, enum message_type type, const void *order, struct error *err);

/* Returns when the daemon has gone. */
bool control_stop(int socket, struct error *err);

#endif
