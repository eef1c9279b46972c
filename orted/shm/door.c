#include "orted/shm/door.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

#include "opal/event/loop.h"
#include "opal/net/local.h"
#include "opal/util/files.h"
#include "orted/shm/broker.h"

#define REST_SECONDS 0.05

static struct {
    char *path;
    int socket;
    struct watch *knock, *rest;
} door;

static void on_knock(void *arg)
{
    int socket = accept4(door.socket, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (socket < 0) { /* perhaps for lack of descriptors */
        watch_enable(door.knock, false);
        watch_after(door.rest, REST_SECONDS);
    } else if (!broker_adopt(socket, local_peer(socket))) {
        close(socket);
    }
}

static void on_rested(void *arg)
{
    watch_enable(door.knock, true);
}

const char *door_open(const char *folder)
{
    if (!door.path) {
        door.path = path_join(folder, "broker");
        door.socket = local_listen(door.path, SOCK_SEQPACKET);
    }
    if (!door.knock && door.socket >= 0) {
        door.knock = watch_readable(door.socket, on_knock, NULL);
        door.rest = watch_timer(on_rested, NULL);
        watch_enable(door.knock, true);
    }
    return door.knock ? door.path : NULL;
}
