/* The published names of all jobs. The root daemon holds the only one.
 *
 * A name is seen by the ranks within its range, and lasts as its persistence says. One that has
 * outlived its job has no owner, so any job may replace or unpublish it. */
#ifndef ORTED_COLL_DIRECTORY_H
#define ORTED_COLL_DIRECTORY_H

#include "orted/rml/team.h"

/* All zero is the empty directory. */
struct directory {
    struct listing *listings; /* oldest first */
    struct waiter *waiters;   /* lookups, oldest first */
};

/* Every request gets one MSG_NAME_REPLY, unless its job is forgotten first.
 * `team` is borrowed until then. */
void directory_serve(struct directory *directory, const struct team *team,
                     const struct msg_names *request);

/* Drop the lookups of those who have gone, and the names that were to last only as long. */
void directory_forget_ranks(struct directory *directory, const struct team *team,
                            const struct idset *ended);
void directory_forget_job(struct directory *directory, const struct team *team);

/* All jobs must have been forgotten. */
void directory_clear(struct directory *directory);

#endif
