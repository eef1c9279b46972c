/* The root daemon. Whoever started it sends either one job, and it stops when that has ended; or
 * MSG_START, and it becomes a DVM, which takes jobs from many clients. */
#ifndef ORTED_DVM_ROOT_H
#define ORTED_DVM_ROOT_H

#include "orted/dvm/daemon.h"

/* Runs the daemon, with its starter on stdin, until it stops. Only a detached DVM outlives that. */
void root_serve(struct daemon *daemon, bool is_detached);

/* Ends every job, with that text, and then the daemon. */
void root_wind_down(struct root *root, const char *why);

void root_on_ready(struct root *root);
void root_on_message(struct root *root, const struct envelope *envelope, union message *message);

void root_on_lost(struct root *root, const struct msg_lost *lost);
void root_on_stop(struct root *root);

#endif
