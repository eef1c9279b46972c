/* How a user's tools find a DVM: by a socket in its root's private folder, which is named after the
 * DVM and the scheduler's allocation. Both ends check that the other is the same user. */
#ifndef ORTED_ODLS_RENDEZVOUS_H
#define ORTED_ODLS_RENDEZVOUS_H

#include <sys/types.h>

#include "opal/util/error.h"

#define DEFAULT_DVM "default"

/* These return a socket, or -1. */
int rendezvous_listen(const char *folder, const char *name, struct error *err);

/* Without a name there must be only one DVM. Unless it is NULL, `*found` gets the name, which the
 * caller frees. */
int rendezvous_connect(const char *name, char **found, struct error *err);

/* The process at the other end, or -1 if it is another user's. */
pid_t rendezvous_peer(int socket);

#endif
