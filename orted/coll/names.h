/* The name service of one job on one daemon: takes its ranks' requests to the root's directory. */
#ifndef ORTED_COLL_NAMES_H
#define ORTED_COLL_NAMES_H

#include "orted/coll/directory.h"
#include "orted/rml/requests.h"

struct names;

/* Borrows all three. `ended` is the ranks at or below this daemon that have ended.
 * Only the root's `directory` is used. */
struct names *names_create(const struct team *team, const struct idset *ended,
                           struct directory *directory);

void names_destroy(struct names *names);

/* For a local rank. `fn` gets a struct msg_names, perhaps before this returns. */
void names_ask(struct names *names, struct msg_names request, request_fn *fn, void *arg);

void names_on_request(struct names *names, const struct msg_names *request);
void names_on_reply(struct names *names, struct msg_names *reply);
void names_on_ranks_ended(struct names *names);

#endif
