#include "orted/coll/kin.h"

void kin_spawn(struct kin *kin, struct msg_spawn request, request_fn *fn, void *arg)
{
    request.job = kin->team->job->plan.id;
    request.request = requests_add(&kin->questions, ROOT_DAEMON, 0, fn, arg);
    tree_send(kin->team->tree, ROOT_DAEMON, MSG_SPAWN, &request);
}

void kin_meet(struct kin *kin, struct msg_meet request, request_fn *fn, void *arg)
{
    request.job = kin->team->job->plan.id;
    request.request = requests_add(&kin->questions, ROOT_DAEMON, 0, fn, arg);
    if (tree_can_carry(kin->team->tree, request.job, request.data.size))
        tree_send(kin->team->tree, ROOT_DAEMON, MSG_MEET, &request);
}

void kin_on_answer(struct kin *kin, struct msg_kin_answer *answer)
{
    requests_end(&kin->questions, answer->request, answer->end, answer);
}

void kin_clear(struct kin *kin)
{
    requests_fail_subtree(&kin->questions, kin->team->tree->shape, ROOT_DAEMON);
}
