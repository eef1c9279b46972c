#include "orted/coll/names.h"

#include <stdlib.h>
#include <utlist.h>

/* It needs no deadline: the root answers, or this daemon stops for the loss of its parent. */
struct question {
    uint32_t id;
    names_fn *fn;
    void *arg;
    struct question *prev, *next;
};

struct names {
    const struct team *team;
    const struct idset *ended;
    struct directory *directory;
    struct question *questions;
    uint32_t last_id;
};

void names_ask(struct names *names, struct msg_names request, names_fn *fn, void *arg)
{
    struct question *question = xmalloc(sizeof *question);
    *question = (struct question){.id = ++names->last_id, .fn = fn, .arg = arg};
    DL_APPEND(names->questions, question);
    request.job = names->team->job->plan.id;
    request.request = question->id;
    tree_send(names->team->tree, ROOT_DAEMON, MSG_NAME_REQUEST, &request);
}

static void answer(struct names *names, struct question *question, const struct msg_names *reply)
{
    DL_DELETE(names->questions, question);
    question->fn(question->arg, reply);
    free(question);
}

void names_on_reply(struct names *names, const struct msg_names *reply)
{
    struct question *question;
    DL_SEARCH_SCALAR(names->questions, question, id, reply->request);
    if (question)
        answer(names, question, reply);
}

void names_on_request(struct names *names, const struct msg_names *request)
{
    if (request->rank >= names->team->job->size)
        return;
    directory_serve(names->directory, names->team, request);
    /* The news of a rank's end can overtake its last request. */
    if (idset_has(names->ended, request->rank))
        names_on_ranks_ended(names);
}

void names_on_ranks_ended(struct names *names)
{
    directory_forget_ranks(names->directory, names->team, names->ended);
}

struct names *names_create(const struct team *team, const struct idset *ended,
                           struct directory *directory)
{
    struct names *names = xmalloc(sizeof *names);
    *names = (struct names){.team = team, .ended = ended, .directory = directory};
    return names;
}

void names_destroy(struct names *names)
{
    if (!names)
        return;
    directory_forget_job(names->directory, names->team);
    while (names->questions)
        answer(names, names->questions, &(struct msg_names){.status = NAME_GONE});
    free(names);
}
