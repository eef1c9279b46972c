/* Tells `prun`, during a slow launch, which hosts the daemons are waiting for. */
#ifndef ORTED_DVM_PROGRESS_H
#define ORTED_DVM_PROGRESS_H

#include "orted/dvm/daemon.h"

struct progress *progress_create(const struct daemon *daemon, struct link *client);

/* Takes back what was shown. Accepts NULL. */
void progress_destroy(struct progress *progress);
void progress_note(struct progress *progress, const struct msg_waiting *waiting);

#endif
