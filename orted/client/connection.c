#include "orted/client/connection.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>
#include <utlist.h>

#include "opal/net/fdpass.h"
#include "opal/net/local.h"
#include "opal/shmem/segment.h"
#include "orted/client/clock.h"
#include "orted/proto/broker.h"

#define REPLY_SPIN (60 * MICROSECOND)

struct mapping {
    void *address;
    struct broker_reply grant;
    uint32_t call; /* that gave it */
    struct mapping *prev, *next;
};

struct orted_shm {
    pthread_mutex_t lock;
    int socket;
    struct mapping *mappings; /* the first holds the bells */
    bool is_closed;
    bool may_spin; /* the broker had another CPU at its last reply */
};

static void spin_until_readable(int socket)
{
    int64_t end = clock_now() + REPLY_SPIN;
    while (poll(&(struct pollfd){socket, POLLIN, 0}, 1, 0) == 0 && clock_now() < end)
        continue;
}

/* `fd` is NULL for a request that gives none. */
static int ask(orted_shm_t *shm, struct broker_request *request, struct broker_reply *reply,
               int *fd)
{
    request->version = BROKER_VERSION;
    request->cpu = sched_getcpu();
    if (TEMP_FAILURE_RETRY(send(shm->socket, request, sizeof *request, MSG_NOSIGNAL)) < 0)
        return -errno;
    if (shm->may_spin)
        spin_until_readable(shm->socket);
    size_t count = fd != NULL;
    ssize_t size =
        TEMP_FAILURE_RETRY(fdpass_receive_with(shm->socket, reply, sizeof *reply, fd, &count));
    if (size != sizeof *reply)
        return size < 0 ? -errno : size == 0 ? -EPIPE : -EPROTO;
    shm->may_spin = !reply->is_crowded && reply->cpu != sched_getcpu();
    return -reply->error;
}

static void give_back(orted_shm_t *shm, uint32_t handle)
{
    struct broker_request request = {.call = BROKER_DETACH, .handle = handle};
    ask(shm, &request, &(struct broker_reply){0}, NULL);
}

static int map(orted_shm_t *shm, struct broker_request *request, struct mapping *mapping)
{
    const struct broker_reply *grant = &mapping->grant;
    int fd = -1;
    int result = ask(shm, request, &mapping->grant, &fd);
    if (result)
        return result;
    /* The kernel drops a descriptor for which we have no room. */
    result = fd < 0 ? -EMFILE
                    : segment_map(fd, grant->size, grant->numa_node,
                                  grant->flags & ORTED_SEGMENT_HUGE, &mapping->address);
    if (fd >= 0)
        close(fd);
    if (result)
        give_back(shm, grant->handle);
    return result;
}

static int add_mapping(orted_shm_t *shm, struct broker_request *request, struct mapping *result)
{
    struct mapping *mapping = calloc(1, sizeof *mapping);
    if (!mapping)
        return -ENOMEM;
    mapping->call = request->call;
    pthread_mutex_lock(&shm->lock);
    int status = map(shm, request, mapping);
    *result = *mapping;
    if (status == 0)
        DL_APPEND(shm->mappings, mapping);
    else
        free(mapping);
    pthread_mutex_unlock(&shm->lock);
    return status;
}

static void unmap(orted_shm_t *shm, struct mapping *mapping)
{
    DL_DELETE(shm->mappings, mapping);
    munmap(mapping->address, mapping->grant.size);
    if (mapping->call != BROKER_HELLO)
        give_back(shm, mapping->grant.handle);
    free(mapping);
}

static void unlock_or_destroy(orted_shm_t *shm)
{
    bool is_over = shm->is_closed && (!shm->mappings || !shm->mappings->next);
    pthread_mutex_unlock(&shm->lock);
    if (!is_over)
        return;
    if (shm->mappings)
        unmap(shm, shm->mappings);
    if (shm->socket >= 0)
        close(shm->socket);
    free(shm);
}

static int remove_mapping(orted_shm_t *shm, enum broker_call call, const void *address)
{
    pthread_mutex_lock(&shm->lock);
    struct mapping *mapping;
    DL_SEARCH_SCALAR(shm->mappings, mapping, address, address);
    bool is_known = mapping && mapping->call == call;
    if (is_known)
        unmap(shm, mapping);
    unlock_or_destroy(shm);
    return is_known ? 0 : -EINVAL;
}

static int connect_to_broker(orted_shm_t *shm)
{
    const char *path = secure_getenv(BROKER_VARIABLE);
    if (!path)
        return -ENOTCONN;
    shm->socket = local_connect(path, SOCK_SEQPACKET);
    if (shm->socket < 0)
        return -errno;
    int result =
        add_mapping(shm, &(struct broker_request){.call = BROKER_HELLO}, &(struct mapping){0});
    return result == -EPIPE || result == -ECONNRESET ? -EACCES
                                                     : result; /* it hangs up on strangers */
}

int orted_shm_open(orted_shm_t **shm)
{
    if (!shm)
        return -EINVAL;
    *shm = malloc(sizeof **shm);
    if (!*shm)
        return -ENOMEM;
    **shm = (struct orted_shm){.lock = PTHREAD_MUTEX_INITIALIZER, .socket = -1};
    int result = connect_to_broker(*shm);
    if (result) {
        orted_shm_close(*shm);
        *shm = NULL;
    }
    return result;
}

void orted_shm_close(orted_shm_t *shm)
{
    if (!shm)
        return;
    pthread_mutex_lock(&shm->lock);
    for (struct mapping *each = shm->mappings, *next; each; each = next) {
        next = each->next;
        if (each->call == BROKER_ATTACH)
            unmap(shm, each);
    }
    shm->is_closed = true;
    unlock_or_destroy(shm);
}

int orted_segment_attach_placed(orted_shm_t *shm, const char *name, size_t size, int numa_node,
                                unsigned flags, void **address)
{
    if (!shm || !name || !address)
        return -EINVAL;
    if (strlen(name) > ORTED_SEGMENT_NAME_MAX)
        return -ENAMETOOLONG;
    struct broker_request request = {
        .call = BROKER_ATTACH, .size = size, .numa_node = numa_node, .flags = flags};
    struct mapping mapping = {0};
    memcpy(request.name, name, strlen(name));
    int result = add_mapping(shm, &request, &mapping);
    *address = result ? NULL : mapping.address;
    return result;
}

int orted_segment_attach(orted_shm_t *shm, const char *name, size_t size, void **address)
{
    return orted_segment_attach_placed(shm, name, size, ORTED_ANY_NUMA_NODE, 0, address);
}

int orted_segment_detach(orted_shm_t *shm, void *address)
{
    return shm ? remove_mapping(shm, BROKER_ATTACH, address) : -EINVAL;
}

int connection_open_pair(orted_shm_t *shm, int peer_rank, struct pair *pair)
{
    struct broker_request request = {.call = BROKER_PAIR, .peer_rank = peer_rank};
    struct mapping mapping;
    int result = shm ? add_mapping(shm, &request, &mapping) : -EINVAL;
    if (result)
        return result;
    const struct broker_reply *grant = &mapping.grant;
    struct bell *bells = shm->mappings->address;
    *pair = (struct pair){mapping.address, grant->own_index > grant->peer_index,
                          &bells[grant->own_index], &bells[grant->peer_index], grant->is_crowded};
    return 0;
}

void connection_close_pair(orted_shm_t *shm, const struct pair *pair)
{
    remove_mapping(shm, BROKER_PAIR, pair->memory);
}
