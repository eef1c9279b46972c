/* One job's dealings with other jobs, which the root arranges: spawning them, and meeting them. */
#ifndef ORTED_COLL_KIN_H
#define ORTED_COLL_KIN_H

#include "orted/rml/requests.h"
#include "orted/rml/team.h"

/* With only `team` set, it is ready. */
struct kin {
    const struct team *team;
    struct requests questions;
};

/* `fn` gets a struct msg_kin_answer, perhaps before these return. */
void kin_spawn(struct kin *kin, struct msg_spawn request, request_fn *fn, void *arg);
void kin_meet(struct kin *kin, struct msg_meet request, request_fn *fn, void *arg);

void kin_on_answer(struct kin *kin, struct msg_kin_answer *answer);
void kin_clear(struct kin *kin);

#endif
