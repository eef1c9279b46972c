/* The sinks of those who did not submit a job: the DVM's own, and those of `ortectl events`. */
#ifndef ORTED_DVM_WATCHERS_H
#define ORTED_DVM_WATCHERS_H

#include "orted/dvm/intake.h"

bool watchers_add_own(struct root *root, const struct strv *settings, struct error *err);
/* `job` is 0 for all. */
void watchers_add_client(struct root *root, struct client *client, uint32_t job);
/* Drops that of a link which has closed; for NULL, all. */
void watchers_remove(struct root *root, const struct link *link);

/* Lets those finish that follow this job; for 0, all. Returns whether any watcher is left. */
bool watchers_close(struct root *root, uint32_t job);

#endif
