#include "orted/shm/door.h"

#include <sys/socket.h>
#include <unistd.h>

#include "opal/net/doorway.h"
#include "opal/net/local.h"
#include "opal/util/files.h"
#include "orted/shm/broker.h"

static struct {
    char *path;
    struct doorway *way;
} door;

static void on_caller(void *arg, int socket)
{
    if (!broker_adopt(socket, local_peer(socket)))
        close(socket);
}

const char *door_open(const char *folder)
{
    static const struct doorway_handlers handlers = {.on_caller = on_caller};
    if (!door.path)
        door.path = path_join(folder, "broker");
    int socket = door.way ? -1 : local_listen(door.path, SOCK_SEQPACKET);
    if (socket >= 0)
        door.way = doorway_create(socket, &handlers, NULL);
    return door.way ? door.path : NULL;
}
