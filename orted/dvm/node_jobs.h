/* All jobs of a daemon: hands each service its messages and the news of the tree, and reads them.
 */
#ifndef ORTED_DVM_NODE_JOBS_H
#define ORTED_DVM_NODE_JOBS_H

#include "opal/util/bytebuf.h"
#include "orted/dvm/node_job.h"

void node_jobs_on_message(struct daemon *daemon, const struct envelope *envelope,
                          union message *message);

/* Adds a struct rank_reading for each local rank that the probe is about. */
void node_jobs_read(const struct daemon *daemon, const struct msg_probe *probe,
                    struct bytebuf *readings);

void node_jobs_list_segments(const struct daemon *daemon, struct bytebuf *listings);

/* Notes the jobs that need nothing more from a lost child. The caller frees the list. */
void node_jobs_list_finished(const struct daemon *daemon, struct msg_lost *lost);
void node_jobs_on_child_lost(struct daemon *daemon, uint32_t child);
void node_jobs_on_daemon_lost(struct daemon *daemon, uint32_t lost);

/* Asks the root to end every job of this daemon. `why` goes on from "the daemon on HOST". */
void node_jobs_fail(struct daemon *daemon, const char *why);

#endif
