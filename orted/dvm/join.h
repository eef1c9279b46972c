/* How a daemon other than the root enters the tree.
 *
 * It reads MSG_BOOT on its stdin, and says MSG_HELLO there or over a connection to its starter.
 * The answer is MSG_WELCOME, or MSG_REDIRECT to its parent. A failure goes to stderr, which the
 * starter reports. */
#ifndef ORTED_DVM_JOIN_H
#define ORTED_DVM_JOIN_H

#include "orted/dvm/daemon.h"

/* Runs the daemon until it stops. */
void join_and_serve(struct daemon *daemon);

#endif
