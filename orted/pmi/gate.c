#include "orted/pmi/gate.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <netinet/tcp.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "opal/event/loop.h"
#include "opal/net/address.h"
#include "opal/net/peer.h"
#include "opal/util/files.h"
#include "orted/pmi/handshake.h"

/* libpmix 4.2 selects on descriptors that it opens, so they must stay below 1024. */
#define RESERVED_FDS 24
#define SPARE_FDS 2 /* enough to learn whose client has come */
#define SILENCE_SECONDS 10

static struct {
    const struct gate_handlers *handlers;
    int listener;
    struct watch *watch;
    int stranded; /* the client that was accepted as the gate gave up, or -1 */
    int reserved[RESERVED_FDS], spare[SPARE_FDS];
    int queue[2]; /* admitted descriptors, on their way to the library */
} gate = {.stranded = -1, .spare = {-1, -1}};

static uint8_t seen[HANDSHAKE_MAX_BYTES];
static atomic_bool expects_listen;
static atomic_int library_listener = -1;
static _Thread_local bool is_library_thread;

/* The library's listener becomes our queue, so its own port never opens. */
int listen(int fd, int backlog)
{
    if (!atomic_exchange(&expects_listen, false))
        return (int)syscall(SYS_listen, fd, backlog);
    if (pipe2(gate.queue, O_CLOEXEC) < 0 || dup3(gate.queue[0], fd, O_CLOEXEC) < 0)
        return -1;
    fd_close(&gate.queue[0]);
    library_listener = fd;
    return 0;
}

int accept(int fd, __SOCKADDR_ARG address, socklen_t *restrict length)
{
    int client;
    if (fd != library_listener)
        return accept4(fd, address, length, 0);
    if (read(fd, &client, sizeof client) != sizeof client)
        return -1;
    getpeername(client, address, length);
    return client;
}

/* A client leaves Nagle's algorithm on, and in MPI_Finalize sends a message that gets no reply.
 * Its next one would wait 40 ms for our delayed ACK, which each reply of ours switches back on. */
ssize_t writev(int fd, const struct iovec *pieces, int count)
{
    ssize_t written = syscall(SYS_writev, fd, pieces, count);
    if (written > 0 && is_library_thread)
        setsockopt(fd, IPPROTO_TCP, TCP_QUICKACK, &(int){1}, sizeof(int));
    return written;
}

/* If its answer to a handshake fails, libpmix closes the descriptor twice, and frees a record that
 * it still uses. This way it finds out at its first read that the client has died. */
ssize_t send(int fd, const void *data, size_t size, int flags)
{
    ssize_t sent = sendto(fd, data, size, flags, NULL, 0);
    bool is_gone = sent < 0 && (errno == EPIPE || errno == ECONNRESET);
    return is_gone && is_library_thread ? (ssize_t)size : sent;
}

void gate_mark_library_thread(void)
{
    is_library_thread = true;
}

bool gate_expect_library(void)
{
    for (int i = 0; i < RESERVED_FDS; i++)
        fd_close(&gate.reserved[i]);
    expects_listen = fd_can_open(RESERVED_FDS);
    return expects_listen;
}

bool gate_has_library(void)
{
    expects_listen = false;
    return library_listener >= 0;
}

struct visitor {
    int fd;
    struct watch *watch;
    size_t awaited; /* bytes */
};

/* The socket is not readable before it holds that many, or has closed. */
static bool await_bytes(struct visitor *visitor, size_t count)
{
    if (count == visitor->awaited)
        return true;
    visitor->awaited = count;
    return setsockopt(visitor->fd, SOL_SOCKET, SO_RCVLOWAT, &(int){(int)count}, sizeof(int)) == 0;
}

static void on_visitor_spoke(void *arg)
{
    struct visitor *visitor = arg;
    int fd = visitor->fd;
    ssize_t got = recv(fd, seen, sizeof seen, MSG_PEEK | MSG_DONTWAIT);
    size_t needed = got < (ssize_t)visitor->awaited ? 0 : handshake_size(seen, (size_t)got);
    if (needed > 0 && needed > (size_t)got && await_bytes(visitor, needed))
        return;
    bool is_whole = needed > 0 && needed <= (size_t)got && await_bytes(visitor, 1);
    watch_destroy(visitor->watch);
    free(visitor);
    if (!is_whole || !gate.handlers->on_client(&(struct handshake_bytes){seen, needed}) ||
        !fd_write_all(gate.queue[1], &fd, sizeof fd))
        close(fd);
}

/* Open MPI 5 would run on as rank 0 of 1 if it were just turned away, so the client is kept
 * waiting while its job ends. */
static void give_up(int fd, const char *what)
{
    struct error err;
    error_errno(&err, "cannot %s a PMIx client", what);
    ssize_t got = fd < 0 ? 0 : recv(fd, seen, sizeof seen, MSG_PEEK | MSG_DONTWAIT);
    struct handshake_bytes handshake = {seen, got < 0 ? 0 : (size_t)got};
    gate.stranded = fd;
    watch_enable(gate.watch, false);
    if (!gate.handlers->on_failure(fd < 0 ? NULL : &handshake, err.text) && fd >= 0)
        gate_resume();
}

static bool hold_spares(void)
{
    for (int i = 0; i < SPARE_FDS; i++)
        if (gate.spare[i] < 0 && (gate.spare[i] = fcntl(gate.listener, F_DUPFD_CLOEXEC, 0)) < 0)
            return false;
    return true;
}

void gate_resume(void)
{
    fd_close(&gate.stranded);
    hold_spares();
    watch_enable(gate.watch, true);
}

static bool is_established(int fd)
{
    struct tcp_info info;
    return getsockopt(fd, IPPROTO_TCP, TCP_INFO, &info, &(socklen_t){sizeof info}) == 0 &&
           info.tcpi_state == TCP_ESTABLISHED;
}

static void admit(int fd)
{
    uid_t owner;
    bool is_known = tcp_peer_owner(fd, &owner);
    if (!is_known && errno != ENOTCONN && is_established(fd)) {
        give_up(fd, errno == EMFILE ? "accept" : "ask the kernel (module tcp_diag) who owns");
    } else if (!is_known || owner != geteuid()) {
        close(fd);
    } else if (!hold_spares()) {
        give_up(fd, "accept");
    } else {
        struct visitor *visitor = xmalloc(sizeof *visitor);
        *visitor = (struct visitor){fd, watch_readable(fd, on_visitor_spoke, visitor), 1};
        watch_enable(visitor->watch, true);
    }
}

static void on_connection(void *arg)
{
    for (int i = 0; i < SPARE_FDS; i++)
        fd_close(&gate.spare[i]);
    int fd = accept4(gate.listener, NULL, NULL, SOCK_CLOEXEC);
    if (fd >= 0)
        admit(fd);
    else if (errno == EMFILE || errno == ENFILE)
        give_up(-1, "accept");
    hold_spares();
}

static int listen_on(union address *address)
{
    socklen_t size = sizeof *address;
    int fd = socket(address->any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd >= 0 && (bind(fd, &address->any, size) < 0 || listen(fd, SOMAXCONN) < 0 ||
                    getsockname(fd, &address->any, &size) < 0))
        fd_close(&fd);
    return fd;
}

char *gate_open(const struct gate_handlers *handlers, struct error *err)
{
    union address address = {.v4 = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}}};
    gate.handlers = handlers;
    gate.listener = listen_on(&address);
    if (gate.listener < 0) {
        error_errno(err, "cannot listen on 127.0.0.1 for PMIx clients");
        address.v6 = (struct sockaddr_in6){.sin6_family = AF_INET6, .sin6_addr = in6addr_loopback};
        gate.listener = listen_on(&address);
    }
    if (gate.listener < 0)
        return NULL;
    setsockopt(gate.listener, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    /* So that a client has named its job by the time that it is accepted. */
    setsockopt(gate.listener, IPPROTO_TCP, TCP_DEFER_ACCEPT, &(int){SILENCE_SECONDS}, sizeof(int));
    hold_spares();
    for (int i = 0; i < RESERVED_FDS; i++)
        gate.reserved[i] = fcntl(gate.listener, F_DUPFD_CLOEXEC, 0);
    gate.watch = watch_readable(gate.listener, on_connection, NULL);
    watch_enable(gate.watch, true);
    return xasprintf("%s:%u",
                     address.any.sa_family == AF_INET ? "tcp4://127.0.0.1" : "tcp6://[::1]",
                     ntohs(address.v4.sin_port));
}
