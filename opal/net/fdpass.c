#include "opal/net/fdpass.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

struct parcel {
    struct iovec data;
    struct msghdr header;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(FDPASS_MAX * sizeof(int))];
};

static void parcel_init(struct parcel *parcel, void *data, size_t size, size_t count)
{
    *parcel = (struct parcel){
        .data = {data, size},
        .header = {.msg_iov = &parcel->data,
                   .msg_iovlen = 1,
                   .msg_control = parcel->control,
                   .msg_controllen = count ? CMSG_SPACE(count * sizeof(int)) : 0},
    };
}

bool fdpass_send_with(int socket, const void *data, size_t size, const int *fds, size_t count)
{
    struct parcel parcel;
    parcel_init(&parcel, (void *)data, size, count);
    struct cmsghdr *rights = (struct cmsghdr *)parcel.control;
    rights->cmsg_level = SOL_SOCKET;
    rights->cmsg_type = SCM_RIGHTS;
    rights->cmsg_len = CMSG_LEN(count * sizeof(int));
    memcpy(CMSG_DATA(rights), fds, count * sizeof(int));
    return sendmsg(socket, &parcel.header, MSG_NOSIGNAL) == (ssize_t)size;
}

ssize_t fdpass_receive_with(int socket, void *data, size_t size, int *fds, size_t *count)
{
    struct parcel parcel;
    parcel_init(&parcel, data, size, FDPASS_MAX);
    ssize_t result = recvmsg(socket, &parcel.header, MSG_CMSG_CLOEXEC);
    if (result < 0)
        return result;

    int received[FDPASS_MAX];
    size_t received_count = 0;
    const struct cmsghdr *rights = CMSG_FIRSTHDR(&parcel.header);
    if (rights && rights->cmsg_level == SOL_SOCKET && rights->cmsg_type == SCM_RIGHTS) {
        received_count = (rights->cmsg_len - CMSG_LEN(0)) / sizeof(int);
        memcpy(received, CMSG_DATA(rights), received_count * sizeof(int));
    }
    if (received_count != *count)
        *count = 0;
    for (size_t i = 0; i < received_count; i++) {
        if (*count)
            fds[i] = received[i];
        else
            close(received[i]);
    }
    return result;
}

bool fdpass_send(int socket, const int *fds, size_t count)
{
    return fdpass_send_with(socket, "", 1, fds, count);
}

bool fdpass_receive(int socket, int *fds, size_t count)
{
    size_t received = count;
    if (fdpass_receive_with(socket, &(char){0}, 1, fds, &received) < 0)
        return false;
    errno = EPROTO;
    return received == count;
}
