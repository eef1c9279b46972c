/* TLS 1.3 with the run's pre-shared key, and no certificates.
 *
 * The client names the daemon that it wants. A server with another number refuses it, so that an
 * address which several hosts have cannot lead to the wrong daemon. */
#ifndef PLUGINS_OOB_TCP_TLS_H
#define PLUGINS_OOB_TCP_TLS_H

#include "orted/oob.h"

struct handshake;

/* Takes over `fd`, which may still be connecting. Calls the endpoint's on_stream once, later,
 * unless it is cancelled first. */
struct handshake *handshake_start(int fd, bool is_server, const struct oob_endpoint *endpoint,
                                  double timeout);
void handshake_cancel(struct handshake *handshake);

#endif
