#include "orted/coll/names.h"

#include <stdlib.h>

struct names {
    const struct team *team;
    const struct idset *ended;
    struct directory *directory;
    struct requests questions;
};

/* It needs no deadline: the root answers, or this daemon stops for the loss of its parent. */
void names_ask(struct names *names, struct msg_names request, request_fn *fn, void *arg)
{
    request.job = names->team->job->plan.id;
    request.request = requests_add(&names->questions, ROOT_DAEMON, 0, fn, arg);
    tree_send(names->team->tree, ROOT_DAEMON, MSG_NAME_REQUEST, &request);
}

void names_on_reply(struct names *names, struct msg_names *reply)
{
    requests_end(&names->questions, reply->request, REQUEST_ANSWERED, reply);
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
    requests_fail_subtree(&names->questions, names->team->tree->shape, ROOT_DAEMON);
    free(names);
}
