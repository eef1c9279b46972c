/* Asks the kernel who is at the other end of a loopback TCP connection. */
#ifndef OPAL_NET_PEER_H
#define OPAL_NET_PEER_H

#include <stdbool.h>
#include <sys/types.h>

/* `fd` is a connected socket. Sets errno on failure. */
bool tcp_peer_owner(int fd, uid_t *owner);

#endif
