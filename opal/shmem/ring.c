#include "opal/shmem/ring.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>

#include "opal/shmem/cpu.h"

/* A header is the lap of its cell in the upper half, then this bit, then the packet's size. */
#define IN_BULK (1U << 31)

/* A large write is split, so that the reader copies one part while the writer copies the next.
 * Processors copy short parts badly. */
#define PARTS 4
#define SHORTEST_PART (8U << 10)
#define LONGEST_PART (32U << 10)

/* The writer fetches cells ahead, but not so far that the reader's prefetcher takes them back. */
#define CELLS_AHEAD 3

/* After a short write it fetches room for another. A long copy takes lines without reading them. */
#define LONGEST_CLAIM 2048

static struct ring_cell *cell_at(struct ring *ring, uint32_t count)
{
    return &ring->cells[count % RING_CELLS];
}

/* It is 0 for the lap before the first, as in a new ring. */
static uint32_t lap_of(uint32_t count)
{
    return (count + RING_CELLS) / RING_CELLS;
}

static uint32_t in_whole_lines(uint32_t size)
{
    return (size + RING_LINE - 1) / RING_LINE * RING_LINE;
}

static uint32_t bulk_before_end(uint32_t bulk)
{
    return RING_BULK - bulk % RING_BULK;
}

static uint32_t free_cells(const struct ring_writer *writer)
{
    return RING_CELLS - (writer->next.cells - writer->freed.cells);
}

static uint32_t free_bulk(const struct ring_writer *writer)
{
    return RING_BULK - (writer->next.bulk - writer->freed.bulk);
}

/* The reader can only have moved forwards, and not past the writer. */
static bool look_at_reader(struct ring_writer *writer)
{
    uint64_t word = atomic_load_explicit(&writer->ring->freed, memory_order_acquire);
    struct ring_position freed = {(uint32_t)(word >> 32), (uint32_t)word};
    if (writer->next.cells - freed.cells > writer->next.cells - writer->freed.cells ||
        writer->next.bulk - freed.bulk > writer->next.bulk - writer->freed.bulk ||
        freed.bulk % RING_LINE)
        return false;
    writer->freed = freed;
    return true;
}

static bool has_room(const struct ring_writer *writer, size_t bulk)
{
    return free_cells(writer) && free_bulk(writer) >= bulk;
}

bool ring_is_writable(struct ring_writer *writer)
{
    return has_room(writer, 1) || !look_at_reader(writer) || has_room(writer, 1);
}

ssize_t ring_reserve(struct ring_writer *writer, size_t size, void **data)
{
    bool is_small = size <= RING_INLINE;
    writer->reserved = 0;
    if (!has_room(writer, is_small ? 0 : size) && !look_at_reader(writer))
        return -EBADMSG;
    if (!free_cells(writer))
        return 0;
    if (is_small) {
        *data = cell_at(writer->ring, writer->next.cells)->data;
    } else {
        *data = writer->ring->bulk + writer->next.bulk % RING_BULK;
        size = MIN(size, MIN(free_bulk(writer), bulk_before_end(writer->next.bulk)));
    }
    return writer->reserved = (uint32_t)size;
}

/* Room in the bulk area comes in whole lines, so a reservation's size tells where it is. */
void ring_commit(struct ring_writer *writer, size_t size)
{
    bool is_bulk = writer->reserved > RING_INLINE;
    writer->reserved = 0;
    if (!size)
        return;
    uint64_t header = (uint64_t)lap_of(writer->next.cells) << 32 | size;
    if (is_bulk) {
        header |= IN_BULK;
        writer->next.bulk += in_whole_lines((uint32_t)size);
    }
    atomic_store_explicit(&cell_at(writer->ring, writer->next.cells++)->header, header,
                          memory_order_release);
    if (free_cells(writer) > CELLS_AHEAD)
        cpu_claim_line(cell_at(writer->ring, writer->next.cells + CELLS_AHEAD));
}

/* What has been moved counts for more than an error, which the next call meets again. */
static ssize_t progress_or(size_t done, ssize_t result)
{
    return done ? (ssize_t)done : result;
}

static size_t packet_size(size_t total)
{
    return MIN(MAX(total / PARTS / RING_LINE * RING_LINE, SHORTEST_PART), LONGEST_PART);
}

struct source {
    const struct iovec *piece, *end;
    size_t offset;
};

static void gather(struct source *source, char *packet, size_t size)
{
    while (size && source->piece < source->end) {
        size_t part = MIN(size, source->piece->iov_len - source->offset);
        if (part)
            memcpy(packet, (const char *)source->piece->iov_base + source->offset, part);
        packet += part;
        size -= part;
        source->offset += part;
        if (source->offset == source->piece->iov_len)
            *source = (struct source){source->piece + 1, source->end, 0};
    }
}

static void claim_bulk(const struct ring_writer *writer, size_t size)
{
    for (uint32_t at = 0; at < MIN(size, free_bulk(writer)); at += RING_LINE)
        cpu_claim_line(writer->ring->bulk + (writer->next.bulk + at) % RING_BULK);
}

ssize_t ring_writev(struct ring_writer *writer, const struct iovec *iov, int count)
{
    struct source source = {iov, iov + count, 0};
    size_t total = 0, done = 0;
    for (int i = 0; i < count; i++)
        total += iov[i].iov_len;
    size_t most = packet_size(total);
    while (done < total) {
        void *packet;
        ssize_t size = ring_reserve(writer, MIN(total - done, most), &packet);
        if (size <= 0)
            return progress_or(done, size);
        gather(&source, packet, (size_t)size);
        ring_commit(writer, (size_t)size);
        done += (size_t)size;
    }
    if (total > RING_INLINE && total <= LONGEST_CLAIM)
        claim_bulk(writer, total);
    return (ssize_t)done;
}

ssize_t ring_write(struct ring_writer *writer, const void *data, size_t size)
{
    if (size > RING_INLINE)
        return ring_writev(writer, &(struct iovec){(void *)data, size}, 1);
    void *packet;
    ssize_t result = ring_reserve(writer, size, &packet);
    if (result > 0) {
        memcpy(packet, data, size);
        ring_commit(writer, size);
    }
    return result;
}

static ssize_t open_packet(struct ring_reader *reader)
{
    struct ring_position *next = &reader->next;
    struct ring_cell *cell = cell_at(reader->ring, next->cells);
    uint64_t header = atomic_load_explicit(&cell->header, memory_order_acquire);
    if (header >> 32 != lap_of(next->cells))
        return header >> 32 == lap_of(next->cells - RING_CELLS) ? 0 : -EBADMSG;
    uint32_t size = (uint32_t)header & ~IN_BULK;
    if (!size || size > (header & IN_BULK ? bulk_before_end(next->bulk) : RING_INLINE))
        return -EBADMSG;
    reader->data = cell->data;
    if (header & IN_BULK) {
        reader->data = reader->ring->bulk + next->bulk % RING_BULK;
        next->bulk += in_whole_lines(size);
    }
    next->cells++;
    return reader->left = size;
}

ssize_t ring_peek(struct ring_reader *reader, const void **data)
{
    ssize_t size = reader->left ? reader->left : open_packet(reader);
    *data = reader->data;
    return size;
}

void ring_consume(struct ring_reader *reader, size_t size)
{
    reader->data += size;
    reader->left -= (uint32_t)size;
    if (!reader->left)
        atomic_store_explicit(&reader->ring->freed,
                              (uint64_t)reader->next.cells << 32 | reader->next.bulk,
                              memory_order_release);
}

ssize_t ring_read(struct ring_reader *reader, void *data, size_t size)
{
    size_t done = 0;
    while (done < size) {
        const void *packet;
        ssize_t left = ring_peek(reader, &packet);
        if (left <= 0)
            return progress_or(done, left);
        size_t part = MIN((size_t)left, size - done);
        memcpy((char *)data + done, packet, part);
        ring_consume(reader, part);
        done += part;
    }
    return (ssize_t)done;
}

ssize_t ring_readv(struct ring_reader *reader, const struct iovec *iov, int count)
{
    size_t done = 0;
    for (int i = 0; i < count; i++) {
        ssize_t size = ring_read(reader, iov[i].iov_base, iov[i].iov_len);
        if (size < 0)
            return progress_or(done, size);
        done += (size_t)size;
        if ((size_t)size < iov[i].iov_len)
            break;
    }
    return (ssize_t)done;
}
