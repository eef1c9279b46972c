#include "opal/net/fdpass.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

struct parcel {
    char byte;
    struct iovec data;
    struct msghdr header;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(FDPASS_MAX * sizeof(int))];
};

static void parcel_init(struct parcel *parcel, size_t count)
{
    *parcel = (struct parcel){
        .data = {&parcel->byte, 1},
        .header = {.msg_iov = &parcel->data,
                   .msg_iovlen = 1,
                   .msg_control = parcel->control,
                   .msg_controllen = CMSG_SPACE(count * sizeof(int))},
    };
}

bool fdpass_send(int socket, const int *fds, size_t count)
{
    struct parcel parcel;
    parcel_init(&parcel, count);
    struct cmsghdr *rights = (struct cmsghdr *)parcel.control;
    rights->cmsg_level = SOL_SOCKET;
    rights->cmsg_type = SCM_RIGHTS;
    rights->cmsg_len = CMSG_LEN(count * sizeof(int));
    memcpy(CMSG_DATA(rights), fds, count * sizeof(int));
    return sendmsg(socket, &parcel.header, MSG_NOSIGNAL) == 1;
}

bool fdpass_receive(int socket, int *fds, size_t count)
{
    struct parcel parcel;
    parcel_init(&parcel, FDPASS_MAX);
    if (recvmsg(socket, &parcel.header, MSG_CMSG_CLOEXEC) < 0)
        return false;

    int received[FDPASS_MAX];
    size_t received_count = 0;
    const struct cmsghdr *rights = CMSG_FIRSTHDR(&parcel.header);
    if (rights && rights->cmsg_level == SOL_SOCKET && rights->cmsg_type == SCM_RIGHTS) {
        received_count = (rights->cmsg_len - CMSG_LEN(0)) / sizeof(int);
        memcpy(received, CMSG_DATA(rights), received_count * sizeof(int));
    }
    if (received_count == count) {
        memcpy(fds, received, count * sizeof(int));
        return true;
    }
    for (size_t i = 0; i < received_count; i++)
        close(received[i]);
    errno = EPROTO;
    return false;
}
