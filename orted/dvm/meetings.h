/* Collectives over the ranks of several jobs. Each of their daemons asks the root, which answers
 * all when the last has asked, or as soon as a member has ended. */
#ifndef ORTED_DVM_MEETINGS_H
#define ORTED_DVM_MEETINGS_H

#include "orted/dvm/submission.h"

/* With only `daemon` set, it is ready. */
struct meetings {
    struct daemon *daemon;
    struct meeting *open; /* oldest first */
};

void meetings_join(struct meetings *all, const struct submission *jobs, uint32_t from,
                   const struct msg_meet *request);

/* Call when ranks have ended, or a job has gone. */
void meetings_review(struct meetings *all, const struct submission *jobs);

#endif
