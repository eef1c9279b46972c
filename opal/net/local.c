#include "opal/net/local.h"

#include <errno.h>
#include <stdbool.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

static int open_socket(const char *path, int type, bool listens)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    errno = ENAMETOOLONG;
    if (strlen(path) >= sizeof address.sun_path)
        return -1;
    memcpy(address.sun_path, path, strlen(path));
    const struct sockaddr *generic = (const struct sockaddr *)&address;
    int fd = socket(AF_UNIX, type | SOCK_CLOEXEC, 0);
    if (fd < 0 || (listens ? bind(fd, generic, sizeof address) == 0 && listen(fd, SOMAXCONN) == 0
                           : TEMP_FAILURE_RETRY(connect(fd, generic, sizeof address)) == 0 &&
                                 local_peer(fd) >= 0))
        return fd;
    close(fd);
    return -1;
}

int local_listen(const char *path, int type)
{
    return open_socket(path, type | SOCK_NONBLOCK, true);
}

int local_connect(const char *path, int type)
{
    return open_socket(path, type, false);
}

pid_t local_peer(int socket)
{
    struct ucred peer;
    int result = getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer});
    errno = EACCES;
    return result == 0 && peer.uid == geteuid() ? peer.pid : -1;
}
