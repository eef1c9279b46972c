#include "orted/client/channel.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>

#include "opal/shmem/cpu.h"

static void set_up(orted_channel_t *channel, orted_shm_t *shm, const struct pair *pair)
{
    struct pair_memory *memory = pair->memory;
    struct pair_side *own = &memory->sides[pair->side], *peer = &memory->sides[!pair->side];
    *channel = (struct orted_channel){
        .shm = shm,
        .pair = *pair,
        .own = own,
        .peer = peer,
        .peer_has_gone = &memory->head.has_gone[!pair->side],
        .writer.ring = &own->outgoing,
        .on_written = {.alarm = &peer->awaits_data, .bell = pair->peer_bell},
        .reader.ring = &peer->outgoing,
        .on_read = {.alarm = &peer->awaits_room, .bell = pair->peer_bell},
    };
}

int orted_channel_open(orted_shm_t *shm, int peer_rank, orted_channel_t **channel)
{
    if (!channel)
        return -EINVAL;
    struct pair pair;
    *channel = aligned_alloc(_Alignof(orted_channel_t), sizeof **channel);
    int result = *channel ? connection_open_pair(shm, peer_rank, &pair) : -ENOMEM;
    if (result) {
        free(*channel);
        *channel = NULL;
        return result;
    }
    set_up(*channel, shm, &pair);
    return 0;
}

void orted_channel_close(orted_channel_t *channel)
{
    if (channel)
        connection_close_pair(channel->shm, &channel->pair);
    free(channel);
}

static bool has_peer_gone(const orted_channel_t *channel)
{
    return atomic_load_explicit(channel->peer_has_gone, memory_order_acquire);
}

static bool is_buffer(const void *data, size_t size)
{
    return (data || !size) && size <= SSIZE_MAX;
}

static bool is_vector(const struct iovec *iov, int count)
{
    size_t total = 0;
    if (count < 0 || (count && !iov))
        return false;
    for (int i = 0; i < count; i++)
        if (!is_buffer(iov[i].iov_base, iov[i].iov_len) || (total += iov[i].iov_len) > SSIZE_MAX)
            return false;
    return true;
}

static ssize_t after_write(orted_channel_t *channel, ssize_t result)
{
    if (result > 0)
        alarm_trip(&channel->on_written);
    else
        cpu_relax();
    return result;
}

ssize_t orted_channel_write(orted_channel_t *channel, const void *data, size_t size)
{
    if (!channel || !is_buffer(data, size))
        return -EINVAL;
    return has_peer_gone(channel) ? -EPIPE
                                  : after_write(channel, ring_write(&channel->writer, data, size));
}

ssize_t orted_channel_writev(orted_channel_t *channel, const struct iovec *iov, int count)
{
    if (!channel || !is_vector(iov, count))
        return -EINVAL;
    return has_peer_gone(channel) ? -EPIPE
                                  : after_write(channel, ring_writev(&channel->writer, iov, count));
}

ssize_t orted_channel_reserve(orted_channel_t *channel, size_t size, void **data)
{
    if (!channel || !data)
        return -EINVAL;
    return has_peer_gone(channel) ? -EPIPE : ring_reserve(&channel->writer, size, data);
}

int orted_channel_commit(orted_channel_t *channel, size_t size)
{
    if (!channel || size > channel->writer.reserved)
        return -EINVAL;
    if (has_peer_gone(channel))
        return -EPIPE;
    ring_commit(&channel->writer, size);
    alarm_trip(&channel->on_written);
    return 0;
}

static bool has_news(orted_channel_t *channel)
{
    return ring_peek(&channel->reader, &(const void *){0}) != 0;
}

/* The peer may have written its last just after the look that found nothing. */
static ssize_t on_nothing_read(orted_channel_t *channel)
{
    if (has_peer_gone(channel) && !has_news(channel))
        return -EPIPE;
    cpu_relax();
    return 0;
}

static ssize_t after_read(orted_channel_t *channel, ssize_t result)
{
    if (result > 0)
        alarm_trip(&channel->on_read);
    return result ? result : on_nothing_read(channel);
}

ssize_t orted_channel_read(orted_channel_t *channel, void *data, size_t size)
{
    if (!channel || !is_buffer(data, size))
        return -EINVAL;
    return after_read(channel, ring_read(&channel->reader, data, size));
}

ssize_t orted_channel_readv(orted_channel_t *channel, const struct iovec *iov, int count)
{
    if (!channel || !is_vector(iov, count))
        return -EINVAL;
    return after_read(channel, ring_readv(&channel->reader, iov, count));
}

ssize_t orted_channel_peek(orted_channel_t *channel, const void **data)
{
    if (!channel || !data)
        return -EINVAL;
    ssize_t result = ring_peek(&channel->reader, data);
    return result ? result : on_nothing_read(channel);
}

int orted_channel_consume(orted_channel_t *channel, size_t size)
{
    if (!channel || size > channel->reader.left)
        return -EINVAL;
    if (size) {
        ring_consume(&channel->reader, size);
        alarm_trip(&channel->on_read);
    }
    return 0;
}

unsigned channel_ready(orted_channel_t *channel, unsigned events)
{
    if (has_peer_gone(channel))
        return events;
    bool is_readable = events & ORTED_CHANNEL_READABLE && has_news(channel);
    bool is_writable = events & ORTED_CHANNEL_WRITABLE && ring_is_writable(&channel->writer);
    return (is_readable ? ORTED_CHANNEL_READABLE : 0) | (is_writable ? ORTED_CHANNEL_WRITABLE : 0);
}
