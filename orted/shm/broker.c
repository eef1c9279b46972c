#include "orted/shm/broker.h"

#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>
#include <utlist.h>

#include "opal/event/loop.h"
#include "opal/net/fdpass.h"
#include "opal/proc/mark.h"
#include "opal/proc/numa.h"
#include "opal/proc/procfs.h"
#include "orted/shm/pairs.h"

#define MAX_GENERATIONS 1000
#define LINGER_SECONDS 50e-6

/* One attachment of a client. */
struct hold {
    uint32_t handle, peer;
    struct segment *segment;
    UT_hash_handle hh;
};

struct client {
    struct broker *broker;
    uint32_t rank; /* a local index */
    int socket;
    struct watch *readable;
    struct hold *holds;
    uint32_t last_handle;
    struct client *prev, *next;
};

struct broker {
    struct stock *stock;
    struct pairs pairs;
    uint64_t first_mark;
    bool is_crowded;
    pid_t *pids; /* of the ranks that run */
    struct client *clients;
    struct watch *linger; /* keeps the loop awake for the next request */
    double linger_end;
    struct broker *prev, *next;
};

static struct broker *brokers;

static void release(struct client *client, struct hold *hold)
{
    struct broker *broker = client->broker;
    struct segment *segment = hold->segment;
    if (segment->kind == SEGMENT_PAIR)
        pairs_close(&broker->pairs, segment, client->rank, hold->peer);
    else if (--segment->users == 0)
        stock_remove(broker->stock, segment);
    free(hold);
}

static void drop_client(struct client *client)
{
    struct hold *hold = client->holds;
    HASH_CLEAR(hh, client->holds);
    for (struct hold *next; hold; hold = next) {
        next = hold->hh.next;
        release(client, hold);
    }
    DL_DELETE(client->broker->clients, client);
    watch_destroy(client->readable);
    close(client->socket);
    free(client);
}

/* Each call returns the descriptor for its reply; or -1, with an errno that is 0 for success. */
static int fail(int error)
{
    errno = error;
    return -1;
}

static int grant(struct client *client, struct segment *segment, struct broker_reply *reply)
{
    if (!segment)
        return -1;
    struct hold *hold = xmalloc(sizeof *hold);
    *hold = (struct hold){
        .handle = ++client->last_handle, .peer = reply->peer_index, .segment = segment};
    HASH_ADD(hh, client->holds, handle, sizeof hold->handle, hold);
    reply->handle = hold->handle;
    reply->size = segment->real_size;
    reply->numa_node = segment->numa_node;
    reply->flags = segment->is_huge ? ORTED_SEGMENT_HUGE : 0;
    return segment->fd;
}

static int on_hello(struct client *client, const struct broker_request *request,
                    struct broker_reply *reply)
{
    reply->size = pairs_make_bells(&client->broker->pairs);
    return reply->size ? client->broker->pairs.bells_fd : -1;
}

static int on_attach(struct client *client, const struct broker_request *request,
                     struct broker_reply *reply)
{
    struct stock *stock = client->broker->stock;
    int node = request->numa_node;
    if (!*request->name || request->name[ORTED_SEGMENT_NAME_MAX] || !request->size ||
        request->flags & ~ORTED_SEGMENT_HUGE || node < -1 || node >= NUMA_MAX_NODES)
        return fail(EINVAL);
    struct segment *segment = stock_find(stock, request->name);
    if (segment && (segment->size != request->size || (request->flags && !segment->is_huge) ||
                    (node >= 0 && node != segment->numa_node)))
        return fail(EINVAL);
    if (!segment &&
        (segment = stock_add(stock, SEGMENT_NAMED, request->name, request->size, request->flags)))
        segment->numa_node = node;
    if (segment)
        segment->users++;
    return grant(client, segment, reply);
}

static int on_pair(struct client *client, const struct broker_request *request,
                   struct broker_reply *reply)
{
    struct broker *broker = client->broker;
    const struct job *job = broker->stock->job;
    uint32_t peer = (uint32_t)request->peer_rank;
    if (peer >= job->size || peer == job->local[client->rank])
        return fail(EINVAL);
    if (!job_find_local(job, peer, &reply->peer_index))
        return fail(EHOSTUNREACH);
    if (!pairs_make_bells(&broker->pairs))
        return -1;
    return grant(client, pairs_open(&broker->pairs, client->rank, reply->peer_index), reply);
}

static int on_detach(struct client *client, const struct broker_request *request,
                     struct broker_reply *reply)
{
    struct hold *hold;
    HASH_FIND(hh, client->holds, &request->handle, sizeof request->handle, hold);
    if (!hold)
        return fail(EINVAL);
    HASH_DEL(client->holds, hold);
    release(client, hold);
    return fail(0);
}

static int (*const calls[])(struct client *, const struct broker_request *,
                            struct broker_reply *) = {
    [BROKER_HELLO] = on_hello,
    [BROKER_ATTACH] = on_attach,
    [BROKER_PAIR] = on_pair,
    [BROKER_DETACH] = on_detach,
};

static void on_linger(void *arg)
{
    struct broker *broker = arg;
    if (loop_now() < broker->linger_end)
        watch_after(broker->linger, 0);
}

static void linger(struct broker *broker)
{
    broker->linger_end = loop_now() + LINGER_SECONDS;
    watch_after(broker->linger, 0);
}

/* A client reads each reply before it asks again, so the socket always has room. */
static void on_readable(void *arg)
{
    struct client *client = arg;
    struct broker_request request;
    struct broker_reply reply = {.numa_node = -1,
                                 .own_index = client->rank,
                                 .cpu = sched_getcpu(),
                                 .is_crowded = client->broker->is_crowded};
    ssize_t size = recv(client->socket, &request, sizeof request, MSG_TRUNC);
    if (size < 0 && errno == EAGAIN)
        return;
    bool is_known = size == sizeof request && request.version == BROKER_VERSION &&
                    request.call < ARRAY_LEN(calls);
    int fd = is_known ? calls[request.call](client, &request, &reply) : fail(EPROTO);
    reply.error = fd < 0 ? errno : 0;
    if (size <= 0 || !fdpass_send_with(client->socket, &reply, sizeof reply, &fd, fd >= 0))
        drop_client(client);
    else if (is_known && !reply.is_crowded && request.cpu != reply.cpu)
        linger(client->broker);
}

/* The ancestor that is our own child, or 0. */
static pid_t find_child_above(pid_t pid)
{
    struct procfs_stat stat;
    for (int i = 0; i < MAX_GENERATIONS && procfs_read_stat(pid, &stat); i++, pid = stat.parent)
        if (stat.parent == getpid())
            return pid;
    return 0;
}

/* A child that is no rank is the orphan of one, and has its mark. */
static bool find_rank(const struct broker *broker, pid_t child, uint32_t *rank)
{
    uint32_t count = broker->stock->job->local_count;
    for (*rank = 0; *rank < count; ++*rank)
        if (broker->pids[*rank] == child)
            return true;
    uint64_t index = mark_of(child) - broker->first_mark;
    *rank = (uint32_t)index;
    return index < count;
}

bool broker_adopt(int socket, pid_t pid)
{
    pid_t child = find_child_above(pid);
    uint32_t rank = 0;
    struct broker *broker = child ? brokers : NULL;
    while (broker && !find_rank(broker, child, &rank))
        broker = broker->next;
    if (!broker)
        return false;
    struct client *client = xmalloc(sizeof *client);
    *client = (struct client){.broker = broker,
                              .rank = rank,
                              .socket = socket,
                              .readable = watch_readable(socket, on_readable, client)};
    watch_enable(client->readable, true);
    DL_APPEND(broker->clients, client);
    return true;
}

void broker_on_rank_start(struct broker *broker, uint32_t local_index, pid_t pid)
{
    broker->pids[local_index] = pid;
}

/* A child that it forked may hold its connections open, and must not keep its peers waiting. */
void broker_on_rank_exit(struct broker *broker, uint32_t local_index)
{
    broker->pids[local_index] = 0;
    for (struct client *each = broker->clients, *next; each; each = next) {
        next = each->next;
        if (each->rank == local_index)
            drop_client(each);
    }
    pairs_on_rank_exit(&broker->pairs, local_index);
}

struct broker *broker_create(struct stock *stock, uint64_t first_mark, bool is_crowded)
{
    struct broker *broker = xmalloc(sizeof *broker);
    *broker = (struct broker){.stock = stock,
                              .pairs.stock = stock,
                              .first_mark = first_mark,
                              .is_crowded = is_crowded,
                              .linger = watch_timer(on_linger, broker),
                              .pids = xcalloc(stock->job->local_count, sizeof(pid_t))};
    DL_APPEND(brokers, broker);
    return broker;
}

void broker_destroy(struct broker *broker)
{
    if (!broker)
        return;
    for (struct client *each = broker->clients, *next; each; each = next) {
        next = each->next;
        drop_client(each);
    }
    pairs_clear(&broker->pairs);
    DL_DELETE(brokers, broker);
    watch_destroy(broker->linger);
    free(broker->pids);
    free(broker);
}
