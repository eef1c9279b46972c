/* Direct modex: fetches what one rank has published from the daemon of that rank. */
#ifndef ORTED_COLL_MODEX_H
#define ORTED_COLL_MODEX_H

#include "orted/rml/requests.h"
#include "orted/rml/team.h"

struct modex;

/* Looks up a local rank's data, which may take until the rank commits it.
 * It is answered through modex_supply, with the same ticket. */
typedef void modex_lookup_fn(void *arg, uint32_t rank, uint32_t ticket);

/* `ended` is the ranks at or below this daemon that have ended; it is borrowed. */
struct modex *modex_create(const struct team *team, const struct idset *ended,
                           modex_lookup_fn *lookup, void *arg);
void modex_destroy(struct modex *modex);

/* `fn` gets a struct dss_bytes. A `timeout` of 0 is none. The rank may be of another `job`. */
void modex_fetch(struct modex *modex, const struct job *job, uint32_t rank, double timeout,
                 request_fn *fn, void *arg);

/* `data` is NULL if there is none. */
void modex_supply(struct modex *modex, uint32_t ticket, struct dss_bytes *data);

void modex_on_request(struct modex *modex, uint32_t from, const struct msg_modex *request);

/* For a request about a job that has gone. */
void modex_refuse(struct tree *tree, uint32_t from, const struct msg_modex *request);
void modex_on_reply(struct modex *modex, struct msg_modex *reply);
void modex_on_ranks_ended(struct modex *modex);
void modex_on_daemon_lost(struct modex *modex, uint32_t daemon);

#endif
