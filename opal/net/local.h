/* Unix sockets between the processes of one user. It depends on the C library alone. */
#ifndef OPAL_NET_LOCAL_H
#define OPAL_NET_LOCAL_H

#include <sys/types.h>

/* Both give a close-on-exec socket of that type; or -1, with errno. A listener does not block. */
int local_listen(const char *path, int type);
int local_connect(const char *path, int type);

/* The process at the other end, as the kernel knows it; or -1 if it is another user's. */
pid_t local_peer(int socket);

#endif
