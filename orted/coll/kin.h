/* One job's dealings with other jobs, which the root arranges: spawning them, and meeting them. */
#ifndef ORTED_COLL_KIN_H
#define ORTED_COLL_KIN_H

#include "orted/rml/requests.h"
#include "orted/rml/team.h"

/* `answer` lasts for the call. NULL: this job has ended. */
typedef void kin_fn(void *arg, struct msg_kin_answer *answer);

/* With only `team` set, it is ready. */
struct kin {
    const struct team *team;
    struct kin_question *questions;
    uint32_t last_id;
};

/* `fn` is called exactly once, perhaps before these return. */
void kin_spawn(struct kin *kin, struct msg_spawn request, kin_fn *fn, void *arg);
void kin_meet(struct kin *kin, struct msg_meet request, kin_fn *fn, void *arg);

void kin_on_answer(struct kin *kin, struct msg_kin_answer *answer);
void kin_clear(struct kin *kin);

#endif
