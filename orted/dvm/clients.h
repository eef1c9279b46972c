/* The root's connections to prun and ortectl. Each first passes its descriptors, and then frames.
 */
#ifndef ORTED_DVM_CLIENTS_H
#define ORTED_DVM_CLIENTS_H

#include "orted/proto/message.h"

struct client {
    struct clients *all;
    int socket; /* until the link takes it */
    struct watch *readable;
    struct link *link;
    pid_t pid;
    double since;
    int fds[CLIENT_FDS];           /* may be taken, by setting them to -1 */
    struct submission *submission; /* for the owner */
    struct client *prev, *next;
};

struct clients {
    /* The owner sets these three. */
    void (*on_message)(void *arg, struct client *client, enum message_type type,
                       union message *message);
    void (*on_gone)(void *arg, struct client *client, const char *reason);
    void *arg;

    struct client *each;
    size_t count;
    struct doorway *doorway;
    struct watch *rest; /* of the clients for whose descriptors there is no room */
};

/* Both take over the socket. */
struct client *clients_add(struct clients *all, int socket);
void clients_accept_from(struct clients *all, int door);

/* Tells the owner of none. */
void clients_clear(struct clients *all);

#endif
