/* Reaches the root daemons of this user on this host. */
#ifndef ORTED_TOOLS_CTL_ROOTS_H
#define ORTED_TOOLS_CTL_ROOTS_H

#include "orted/proto/message.h"

struct roots {
    struct strv paths;           /* for rendezvous_open */
    struct msg_census *censuses; /* one for each path */
};

/* Asks the DVM that the settings name; or else every DVM, and the root of every other job. A `pid`
 * leaves only the jobs of that prun, and there must be some. It must be cleared, even after a
 * failure. */
bool roots_ask(struct roots *roots, uint32_t pid, const struct msg_ask *ask, struct error *err);
void roots_clear(struct roots *roots);

#endif
