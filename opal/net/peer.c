#include "opal/net/peer.h"

#include <errno.h>
#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

static bool ask_kernel(const struct inet_diag_sockid *id, struct inet_diag_msg *answer)
{
    struct {
        struct nlmsghdr header;
        struct inet_diag_req_v2 body;
    } request = {
        {.nlmsg_len = sizeof request,
         .nlmsg_type = SOCK_DIAG_BY_FAMILY,
         .nlmsg_flags = NLM_F_REQUEST},
        {.sdiag_family = AF_INET, .sdiag_protocol = IPPROTO_TCP, .idiag_states = ~0U, .id = *id},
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

bool tcp_peer_owner(int fd, uid_t *owner)
{
    struct sockaddr_in ours = {0};
    struct sockaddr_in theirs = {0};
    if (getsockname(fd, (struct sockaddr *)&ours, &(socklen_t){sizeof ours}) < 0 ||
        getpeername(fd, (struct sockaddr *)&theirs, &(socklen_t){sizeof theirs}) < 0)
        return false;

    struct inet_diag_sockid id = {
        .idiag_sport = theirs.sin_port,
        .idiag_dport = ours.sin_port,
        .idiag_src = {theirs.sin_addr.s_addr},
        .idiag_dst = {ours.sin_addr.s_addr},
        .idiag_cookie = {INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE},
    };
    struct inet_diag_msg answer;
    if (!ask_kernel(&id, &answer))
        return false;
    /* A socket that its owner has closed is reported as root's. */
    if (answer.idiag_state != TCP_ESTABLISHED) {
        errno = ENOTCONN;
        return false;
    }
    *owner = answer.idiag_uid;
    return true;
}
