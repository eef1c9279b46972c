/* How a user's tools find a root: by a socket in its private folder, which is named after the DVM
 * and the scheduler's allocation, or after the one job's prun. Both ends check that the other is
 * the same user. */
#ifndef ORTED_ODLS_RENDEZVOUS_H
#define ORTED_ODLS_RENDEZVOUS_H

#include <sys/types.h>

#include "opal/net/local.h"
#include "opal/util/error.h"
#include "opal/util/strv.h"

#define DEFAULT_DVM "default"

/* These return a socket, or -1. */
int rendezvous_listen(const char *folder, const char *name, struct error *err);

int rendezvous_listen_for_job(const char *folder, pid_t prun);
/* Without a name there must be only one DVM. */
int rendezvous_connect(const char *name, struct error *err);

/* Adds the paths of the DVM of that name; or, for NULL, of all DVMs and of the jobs without one.
 * Some may have gone. */
void rendezvous_list(const char *name, struct strv *paths);
int rendezvous_open(const char *path);

bool rendezvous_has_closed(int socket);

#endif
