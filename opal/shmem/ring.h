/* A stream of bytes from one thread to another, through memory that the other may ruin.
 *
 * A packet takes one cell, which is one cache line: its header, and its data if that fits. More
 * data goes into the bulk area. So payload never lands where a header is awaited, and the reader
 * polls the very line that brings a small packet. Each end keeps its position to itself, and
 * checks every word that it takes from the other. Counts below 0 are -EBADMSG. */
#ifndef OPAL_SHMEM_RING_H
#define OPAL_SHMEM_RING_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>
#include <sys/uio.h>

#define RING_LINE 64
#define RING_APART 128 /* processors fetch lines in pairs */
#define RING_CELLS 512U
#define RING_BULK (256U << 10)
#define RING_INLINE (RING_LINE - sizeof(uint64_t))

struct ring_cell {
    _Atomic uint64_t header;
    char data[RING_INLINE];
};

/* All zero is empty. */
struct ring {
    _Alignas(RING_APART) _Atomic uint64_t freed; /* the reader's position */
    _Alignas(RING_APART) struct ring_cell cells[RING_CELLS];
    char bulk[RING_BULK];
};

/* How much has been used since the start. Both wrap. */
struct ring_position {
    uint32_t cells, bulk;
};

/* Each end starts with only `ring` set. */
struct ring_writer {
    struct ring *ring;
    struct ring_position next, freed; /* the second as last seen */
    uint32_t reserved;
};

struct ring_reader {
    struct ring *ring;
    struct ring_position next; /* past the open packet */
    const char *data;          /* what is left of that */
    uint32_t left;
};

/* These move what they can. The sizes must add up to no more than SSIZE_MAX. */
ssize_t ring_write(struct ring_writer *writer, const void *data, size_t size);
ssize_t ring_writev(struct ring_writer *writer, const struct iovec *iov, int count);
ssize_t ring_read(struct ring_reader *reader, void *data, size_t size);
ssize_t ring_readv(struct ring_reader *reader, const struct iovec *iov, int count);

/* Whether a write of any size would move something, or fail. It leaves a reservation alone. */
bool ring_is_writable(struct ring_writer *writer);

/* Finds up to `size` bytes in one piece. A commit sends at most that many as one packet. */
ssize_t ring_reserve(struct ring_writer *writer, size_t size, void **data);
void ring_commit(struct ring_writer *writer, size_t size);

/* Shows the rest of the oldest packet, of which at most that much may be consumed. */
ssize_t ring_peek(struct ring_reader *reader, const void **data);
void ring_consume(struct ring_reader *reader, size_t size);

#endif
