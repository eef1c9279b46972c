/* Accepts the callers of a listening socket. While there is no room for them, as for lack of
 * descriptors, they wait in its backlog. */
#ifndef OPAL_NET_DOORWAY_H
#define OPAL_NET_DOORWAY_H

#include <stdbool.h>

struct doorway_handlers {
    void (*on_caller)(void *arg, int socket); /* takes it over; it does not block */
    bool (*has_room)(void *arg);              /* may be NULL */
};

/* Takes over the socket, which must not block. */
struct doorway *doorway_create(int listener, const struct doorway_handlers *handlers, void *arg);
/* Accepts NULL. */
void doorway_destroy(struct doorway *doorway);

#endif
