/* Requests that await an answer. Each ends exactly once: by its reply, its deadline, or the loss of
 * the daemon that was asked. */
#ifndef ORTED_RML_REQUESTS_H
#define ORTED_RML_REQUESTS_H

#include "opal/dss/types.h"
#include "orted/rml/shape.h"

enum request_end { REQUEST_ANSWERED, REQUEST_NOT_FOUND, REQUEST_TIMED_OUT, REQUEST_UNREACHABLE };

/* `answer`, whose type the asker knows, lasts for the call. It is NULL unless REQUEST_ANSWERED. */
typedef void request_fn(void *arg, enum request_end end, void *answer);

/* All zero is the empty table. */
struct requests {
    struct request *open;
    uint32_t last_id;
};

/* Returns the request's id. A `timeout` of 0 is none. */
uint32_t requests_add(struct requests *table, uint32_t daemon, double timeout, request_fn *fn,
                      void *arg);

/* Does nothing if the request has ended already. */
void requests_end(struct requests *table, uint32_t id, enum request_end end, void *answer);

/* Fails the requests to `top` and to the daemons below it; so ROOT_DAEMON empties the table. */
void requests_fail_subtree(struct requests *table, struct shape shape, uint32_t top);

#endif
