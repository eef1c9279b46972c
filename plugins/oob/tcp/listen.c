#include <errno.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <utlist.h>

#include "opal/net/address.h"
#include "opal/net/doorway.h"
#include "opal/net/ports.h"
#include "opal/util/files.h"
#include "plugins/oob/tcp/tcp.h"
#include "plugins/oob/tcp/tls.h"

#define HANDSHAKE_SECONDS 30

struct listener {
    struct oob_endpoint endpoint;
    struct doorway *doorway;
    struct listener *next;
};

static struct listener *listeners;

/* A stranger's failed handshake is nobody's concern. */
static void on_handshake(void *arg, const struct stream *stream, const char *why)
{
    const struct listener *listener = arg;
    if (stream)
        listener->endpoint.on_stream(listener->endpoint.arg, stream, NULL);
}

static void on_caller(void *arg, int fd)
{
    struct listener *listener = arg;
    struct oob_endpoint endpoint = {listener->endpoint.key, listener->endpoint.daemon, on_handshake,
                                    listener};
    handshake_start(fd, true, &endpoint, HANDSHAKE_SECONDS);
}

static socklen_t size_of(const struct sockaddr *address)
{
    return address->sa_family == AF_INET ? sizeof(struct sockaddr_in) : sizeof(struct sockaddr_in6);
}

static int open_socket(union address *address, struct port_range ports)
{
    for (uint32_t port = ports.first; port <= ports.last; port++) {
        address->v4.sin_port = htons((uint16_t)port);
        socklen_t size = size_of(&address->any);
        int fd = socket(address->any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
        if (fd >= 0 && setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
            bind(fd, &address->any, size) == 0 && listen(fd, SOMAXCONN) == 0 &&
            getsockname(fd, &address->any, &size) == 0)
            return fd;
        bool is_taken = errno == EADDRINUSE;
        fd_close(&fd);
        if (!is_taken)
            break;
    }
    return -1;
}

static bool listen_on(const struct sockaddr *own, const struct oob_endpoint *endpoint,
                      struct strv *addresses, struct error *err)
{
    const char *range = param_get("port_range", NULL);
    struct port_range ports = {0, 0};
    if (range)
        port_range_parse(range, &ports);
    union address address;
    memcpy(&address, own, size_of(own));
    char host[NI_MAXHOST] = "";
    getnameinfo(own, size_of(own), host, sizeof host, NULL, 0, NI_NUMERICHOST);
    int fd = open_socket(&address, ports);
    if (fd < 0)
        return error_errno(err, "cannot listen on %s, ports %s", host, range ? range : "any");
    /* So that a daemon which is slow to speak does not wait among the strangers. */
    setsockopt(fd, IPPROTO_TCP, TCP_DEFER_ACCEPT, &(int){HANDSHAKE_SECONDS}, sizeof(int));

    static const struct doorway_handlers handlers = {.on_caller = on_caller};
    struct listener *listener = xmalloc(sizeof *listener);
    *listener = (struct listener){*endpoint, doorway_create(fd, &handlers, listener), NULL};
    LL_PREPEND(listeners, listener);
    strv_take(addresses, xasprintf("%s %u", host, ntohs(address.v4.sin_port)));
    return true;
}

static bool is_usable(const struct ifaddrs *each, const struct strv *wanted)
{
    const struct sockaddr *address = each->ifa_addr;
    if (!address || !(each->ifa_flags & IFF_UP) ||
        (wanted->count && !strv_contains(wanted, each->ifa_name)))
        return false;
    return address->sa_family == AF_INET ||
           (address->sa_family == AF_INET6 &&
            !IN6_IS_ADDR_LINKLOCAL(&((const struct sockaddr_in6 *)address)->sin6_addr));
}

/* Loopback comes first: a daemon on this host then stays off the network, and any other is
 * refused at once. Bridges without a carrier, such as an idle docker0, come last. */
static int preference(const struct ifaddrs *each)
{
    return each->ifa_flags & IFF_LOOPBACK ? 0 : each->ifa_flags & IFF_RUNNING ? 1 : 2;
}

bool tcp_listen(const struct oob_endpoint *endpoint, struct strv *addresses, struct error *err)
{
    struct ifaddrs *all;
    if (getifaddrs(&all) < 0)
        return error_errno(err, "cannot list the network interfaces");
    struct strv wanted = {0};
    const char *names = param_get("iface", param_get("oob_tcp_iface", ""));
    strv_split(&wanted, names, ",");
    error_set(err, "no interface%s%s is up and has an address", wanted.count ? " named " : "",
              names);
    bool has_full_range = false;
    for (int turn = 0; turn < 3; turn++)
        for (const struct ifaddrs *each = all; each && !has_full_range; each = each->ifa_next)
            if (preference(each) == turn && is_usable(each, &wanted))
                has_full_range =
                    !listen_on(each->ifa_addr, endpoint, addresses, err) && errno == EADDRINUSE;
    strv_clear(&wanted);
    freeifaddrs(all);
    return addresses->count > 0 && !has_full_range;
}
