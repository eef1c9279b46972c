#include "opal/net/peer.h"

#include <errno.h>
#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netinet/tcp.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "opal/net/address.h"

static bool ask_kernel(uint8_t family, const struct inet_diag_sockid *id,
                       struct inet_diag_msg *answer)
{
    struct {
        struct nlmsghdr header;
        struct inet_diag_req_v2 body;
    } request = {
        {.nlmsg_len = sizeof request,
         .nlmsg_type = SOCK_DIAG_BY_FAMILY,
         .nlmsg_flags = NLM_F_REQUEST},
        {.sdiag_family = family, .sdiag_protocol = IPPROTO_TCP, .idiag_states = ~0U, .id = *id},
    };
    struct {
        struct nlmsghdr header;
        struct inet_diag_msg body;
    } reply;

    int netlink = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
    if (netlink < 0)
        return false;
    errno = ENOENT;
    bool answered = send(netlink, &request, sizeof request, 0) == sizeof request &&
                    recv(netlink, &reply, sizeof reply, MSG_DONTWAIT) == sizeof reply &&
                    reply.header.nlmsg_type == SOCK_DIAG_BY_FAMILY;
    close(netlink);
    if (answered)
        *answer = reply.body;
    return answered;
}

static void copy_host(uint32_t words[4], const union address *address)
{
    if (address->any.sa_family == AF_INET)
        words[0] = address->v4.sin_addr.s_addr;
    else
        memcpy(words, &address->v6.sin6_addr, sizeof address->v6.sin6_addr);
}

bool tcp_peer_owner(int fd, uid_t *owner)
{
    union address ours = {0}, theirs = {0};
    if (getsockname(fd, &ours.any, &(socklen_t){sizeof ours}) < 0 ||
        getpeername(fd, &theirs.any, &(socklen_t){sizeof theirs}) < 0)
        return false;

    struct inet_diag_sockid id = {
        .idiag_sport = theirs.v4.sin_port,
        .idiag_dport = ours.v4.sin_port,
        .idiag_cookie = {INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE},
    };
    copy_host(id.idiag_src, &theirs);
    copy_host(id.idiag_dst, &ours);
    struct inet_diag_msg answer;
    if (!ask_kernel((uint8_t)ours.any.sa_family, &id, &answer))
        return false;
    /* A socket that its owner has closed is reported as root's. */
    if (answer.idiag_state != TCP_ESTABLISHED) {
        errno = ENOTCONN;
        return false;
    }
    *owner = answer.idiag_uid;
    return true;
}
