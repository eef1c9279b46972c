/* Where new daemons knock. Each says its name over a link that is already trusted.
 *
 * A child of this daemon is welcomed into the tree. When the root has started everyone, the others
 * come to it too, and it sends each on to its parent, once that is listening. */
#ifndef ORTED_DVM_LOBBY_H
#define ORTED_DVM_LOBBY_H

#include "orted/dvm/daemon.h"

struct lobby;

struct lobby_handlers {
    void (*on_arrival)(void *arg, uint32_t daemon);
    /* The link of a launch command closed before any daemon spoke on it. */
    void (*on_silent_close)(void *arg, uint32_t daemon, const char *reason);
};

/* `expected` are the daemons that may come. */
struct lobby *lobby_create(struct daemon *daemon, struct daemon_range expected,
                           const struct lobby_handlers *handlers, void *arg);

/* Listens, if the run's links need that. */
bool lobby_open(struct lobby *lobby, struct error *err);

/* Closes the links that are not in the tree, and admits nobody else. */
void lobby_close(struct lobby *lobby);
void lobby_destroy(struct lobby *lobby);

/* Takes over the stdio of the command that starts `daemon`, and sends it what it must know. */
void lobby_boot(struct lobby *lobby, uint32_t daemon, int stdio_fd);
/* Closes that stdio if it is still here, on which a guardian ends even a frozen daemon. */
void lobby_hang_up(struct lobby *lobby, uint32_t daemon);

/* Takes the addresses. */
void lobby_on_listening(struct lobby *lobby, struct msg_contact *contact);

#endif
