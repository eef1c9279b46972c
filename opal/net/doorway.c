#include "opal/net/doorway.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "opal/event/loop.h"
#include "opal/util/alloc.h"

#define REST_SECONDS 0.01

struct doorway {
    int listener;
    const struct doorway_handlers *handlers;
    void *arg;
    struct watch *knock, *rest;
};

static void on_knock(void *arg)
{
    const struct doorway *doorway = arg;
    bool has_room = !doorway->handlers->has_room || doorway->handlers->has_room(doorway->arg);
    int socket =
        has_room ? accept4(doorway->listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK) : -1;
    if (socket >= 0) {
        doorway->handlers->on_caller(doorway->arg, socket);
    } else if (!has_room || (errno != EAGAIN && errno != ECONNABORTED)) {
        watch_enable(doorway->knock, false);
        watch_after(doorway->rest, REST_SECONDS);
    }
}

static void on_rested(void *arg)
{
    const struct doorway *doorway = arg;
    watch_enable(doorway->knock, true);
}

struct doorway *doorway_create(int listener, const struct doorway_handlers *handlers, void *arg)
{
    struct doorway *doorway = xmalloc(sizeof *doorway);
    *doorway =
        (struct doorway){listener, handlers, arg, watch_readable(listener, on_knock, doorway),
                         watch_timer(on_rested, doorway)};
    watch_enable(doorway->knock, true);
    return doorway;
}

void doorway_destroy(struct doorway *doorway)
{
    if (!doorway)
        return;
    watch_destroy(doorway->knock);
    watch_destroy(doorway->rest);
    close(doorway->listener);
    free(doorway);
}
