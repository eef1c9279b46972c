/* A link carries whole frames, in both directions, over a byte stream. It never blocks.
 *
 * Each direction starts with one line, the greeting, which names the protocol; whatever precedes
 * it is skipped, because login scripts print to the stream that ssh gives us. A frame is a 32-bit
 * big-endian size and that many bytes. An empty frame is a heartbeat.
 *
 * It does its own reading, because libevent 2.1's buffers read only 4 KiB at a time. */
#ifndef OPAL_NET_LINK_H
#define OPAL_NET_LINK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#define LINK_MAX_FRAME ((size_t)1 << 30)
#define LINK_CLOSED "the link closed" /* the reason when the peer has simply gone */

/* A non-blocking byte stream. Without functions, it is the two descriptors themselves. */
struct stream {
    int in_fd;
    int out_fd; /* may equal in_fd */
    void *state;
    ssize_t (*read)(void *state, void *data, size_t size); /* as read(2) */
    ssize_t (*write)(void *state, const void *data, size_t size);
    void (*release)(void *state);
};

/* Immutable and counted, so that one copy can wait in many links. */
struct frame;

struct frame *frame_create(const uint8_t *data, size_t size);
const uint8_t *frame_data(const struct frame *frame, size_t *size);
void frame_release(struct frame *frame);

/* Control frames pass bulk frames that still wait. Each lane keeps its order. */
enum link_lane { LINK_CONTROL, LINK_BULK, LINK_LANES };

/* Both may destroy the link. `on_closed` is called at most once, and never from link_send. */
struct link_handlers {
    void (*on_frame)(void *arg, const uint8_t *data, size_t size);
    void (*on_closed)(void *arg, const char *reason);
};

struct link;

/* Takes over the stream. The peer must name the same `protocol`. */
struct link *link_create(const struct stream *stream, const char *protocol,
                         const struct link_handlers *handlers, void *arg);
void link_destroy(struct link *link);
void link_set_handlers(struct link *link, const struct link_handlers *handlers, void *arg);

/* The caller keeps its own reference to the frame. */
void link_send(struct link *link, struct frame *frame, enum link_lane lane);

/* Closes the link, for a reason that its owner found in a frame. */
void link_fail(struct link *link, const char *reason);

/* Sends heartbeats often enough for a peer that waits `patience` seconds. With `judge_peer`,
 * also closes the link when the peer is silent for that long. */
void link_keep_alive(struct link *link, double patience, bool judge_peer);

/* Bytes that all links of this process have moved. */
struct link_traffic {
    uint64_t sent;
    uint64_t received;
};
struct link_traffic link_total_traffic(void);

#endif
