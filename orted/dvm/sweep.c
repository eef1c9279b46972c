#include "orted/dvm/sweep.h"

#include <stdlib.h>

#include "opal/event/loop.h"

#define MAX_IN_FLIGHT 64
#define PATIENCE 3.0
#define PATIENCE_FOR_STACKS 35.0 /* more than a daemon gives its debuggers */

struct flight {
    struct sweep *sweep; /* NULL: it is free */
    uint32_t daemon, request;
};

struct sweep {
    struct daemon *root;
    struct idset daemons;
    uint32_t next;
    struct msg_probe probe;
    const struct sweep_handlers *handlers;
    void *arg;
    struct watch *step;
    struct flight flights[MAX_IN_FLIGHT];
};

static void on_answer(void *arg, enum request_end end, void *answer)
{
    struct flight *flight = arg;
    struct sweep *sweep = flight->sweep;
    flight->sweep = NULL;
    if (answer)
        sweep->handlers->on_readings(sweep->arg, flight->daemon, answer);
    watch_trigger(sweep->step);
}

static void send_next(struct sweep *sweep, struct flight *flight)
{
    struct daemon *root = sweep->root;
    uint32_t daemon = sweep->next;
    sweep->next = idset_next(&sweep->daemons, daemon + 1);
    if (daemon_is_lost(root, daemon))
        return;
    double patience = sweep->probe.wants & PROBE_STACKS ? PATIENCE_FOR_STACKS : PATIENCE;
    sweep->probe.request = requests_add(&root->requests, daemon, patience, on_answer, flight);
    *flight = (struct flight){sweep, daemon, sweep->probe.request};
    tree_send(root->tree, daemon, MSG_PROBE, &sweep->probe);
}

static void on_step(void *arg)
{
    struct sweep *sweep = arg;
    bool is_done = true;
    for (struct flight *flight = sweep->flights; flight < sweep->flights + MAX_IN_FLIGHT;
         flight++) {
        while (!flight->sweep && sweep->next != IDSET_END)
            send_next(sweep, flight);
        is_done &= !flight->sweep;
    }
    if (!is_done)
        return;
    watch_enable(sweep->step, false);
    sweep->handlers->on_done(sweep->arg);
}

struct sweep *sweep_start(struct daemon *root, struct idset *daemons, const struct msg_probe *probe,
                          const struct sweep_handlers *handlers, void *arg)
{
    struct sweep *sweep = xmalloc(sizeof *sweep);
    *sweep = (struct sweep){.root = root,
                            .daemons = *daemons,
                            .next = idset_next(daemons, 0),
                            .handlers = handlers,
                            .arg = arg,
                            .step = watch_timer(on_step, sweep)};
    *daemons = (struct idset){0};
    dss_copy_record(&msg_probe_record, &sweep->probe, probe);
    watch_trigger(sweep->step);
    return sweep;
}

void sweep_destroy(struct sweep *sweep)
{
    if (!sweep)
        return;
    for (size_t i = 0; i < MAX_IN_FLIGHT; i++)
        if (sweep->flights[i].sweep)
            requests_end(&sweep->root->requests, sweep->flights[i].request, REQUEST_UNREACHABLE,
                         NULL);
    watch_destroy(sweep->step);
    idset_clear(&sweep->daemons);
    message_free(MSG_PROBE, &sweep->probe);
    free(sweep);
}

void sweep_add_job(struct idset *daemons, const struct job *job)
{
    for (size_t node = 0; node < job->plan.map.node_count; node++)
        idset_add(daemons, job->plan.map.daemons[node]);
}
