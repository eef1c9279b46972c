/* The name service of one job on one daemon: takes its ranks' requests to the root's directory. */
#ifndef ORTED_COLL_NAMES_H
#define ORTED_COLL_NAMES_H

#include "orted/coll/directory.h"

/* `reply` lasts for the call. */
typedef void names_fn(void *arg, const struct msg_names *reply);

struct names;

/* Borrows all three. `ended` is the ranks at or below this daemon that have ended.
 * Only the root's `directory` is used. */
struct names *names_create(const struct team *team, const struct idset *ended,
                           struct directory *directory);

/* Open requests end with NAME_GONE. */
void names_destroy(struct names *names);

/* For a local rank. `fn` is called exactly once, perhaps before this returns. */
void names_ask(struct names *names, struct msg_names request, names_fn *fn, void *arg);

void names_on_request(struct names *names, const struct msg_names *request);
void names_on_reply(struct names *names, const struct msg_names *reply);
void names_on_ranks_ended(struct names *names);

#endif
