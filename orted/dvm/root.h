/* The root daemon of one `prun`: takes its job, brings up the tree, and stops when the job has
 * ended or `prun` has gone. */
#ifndef ORTED_DVM_ROOT_H
#define ORTED_DVM_ROOT_H

#include "orted/dvm/daemon.h"

/* Runs the daemon, with `prun` on its stdin, until it stops. */
void root_serve(struct daemon *daemon);

void root_on_ready(struct root *root);
void root_on_message(struct root *root, const struct envelope *envelope, union message *message);

/* Returns whether that is news. */
bool root_on_lost(struct root *root, const struct msg_lost *lost);
void root_on_stop(struct root *root);

#endif
