/* Hands descriptors to another process, as one byte on a Unix socket. Both set errno on failure. */
#ifndef OPAL_NET_FDPASS_H
#define OPAL_NET_FDPASS_H

#include <stdbool.h>
#include <stddef.h>

#define FDPASS_MAX 8

bool fdpass_send(int socket, const int *fds, size_t count);

/* Fails unless exactly `count` arrive. They are close-on-exec. */
bool fdpass_receive(int socket, int *fds, size_t count);

#endif
