/* Starts the daemons that this one must start, waits for those that must come to it, and says why
 * when one does not come or has gone. */
#ifndef ORTED_DVM_CHILDREN_H
#define ORTED_DVM_CHILDREN_H

#include "orted/dvm/daemon.h"

/* The commands start from the loop, a few at a time. */
struct children *children_start(struct daemon *daemon);

/* Closes their links, which ends them, and stops the loop when their commands have exited. */
void children_stop(struct children *children);
void children_destroy(struct children *children);

void children_on_listening(struct children *children, struct msg_contact *contact);
void children_on_link_lost(struct children *children, uint32_t child, const char *reason);

#endif
