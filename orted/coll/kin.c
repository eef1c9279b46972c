#include "orted/coll/kin.h"

#include <stdlib.h>
#include <utlist.h>

struct kin_question {
    uint32_t id;
    kin_fn *fn;
    void *arg;
    struct kin_question *prev, *next;
};

static uint32_t add_question(struct kin *kin, kin_fn *fn, void *arg)
{
    struct kin_question *question = xmalloc(sizeof *question);
    *question = (struct kin_question){.id = ++kin->last_id, .fn = fn, .arg = arg};
    DL_APPEND(kin->questions, question);
    return question->id;
}

void kin_spawn(struct kin *kin, struct msg_spawn request, kin_fn *fn, void *arg)
{
    request.job = kin->team->job->plan.id;
    request.request = add_question(kin, fn, arg);
    tree_send(kin->team->tree, ROOT_DAEMON, MSG_SPAWN, &request);
}

void kin_meet(struct kin *kin, struct msg_meet request, kin_fn *fn, void *arg)
{
    request.job = kin->team->job->plan.id;
    request.request = add_question(kin, fn, arg);
    tree_send(kin->team->tree, ROOT_DAEMON, MSG_MEET, &request);
}

static void finish(struct kin *kin, struct kin_question *question, struct msg_kin_answer *answer)
{
    DL_DELETE(kin->questions, question);
    question->fn(question->arg, answer);
    free(question);
}

void kin_on_answer(struct kin *kin, struct msg_kin_answer *answer)
{
    struct kin_question *question;
    DL_SEARCH_SCALAR(kin->questions, question, id, answer->request);
    if (question)
        finish(kin, question, answer);
}

void kin_clear(struct kin *kin)
{
    while (kin->questions)
        finish(kin, kin->questions, NULL);
}
