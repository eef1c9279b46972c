/* Hands descriptors to another process over a Unix socket. All set errno on failure. */
#ifndef OPAL_NET_FDPASS_H
#define OPAL_NET_FDPASS_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

#define FDPASS_MAX 8

/* These two send them with one byte. */
bool fdpass_send(int socket, const int *fds, size_t count);
/* Fails unless exactly `count` arrive. They are close-on-exec. */
bool fdpass_receive(int socket, int *fds, size_t count);

bool fdpass_send_with(int socket, const void *data, size_t size, const int *fds, size_t count);
/* As recv. It takes exactly `*count` descriptors, or else none, and then sets that to 0. */
ssize_t fdpass_receive_with(int socket, void *data, size_t size, int *fds, size_t *count);

#endif
