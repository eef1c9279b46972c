#include "orted/rml/compress.h"

#include <stdlib.h>
#include <zlib.h>

/* Deflating is slower than a network, so it pays only when one result is sent many times.
 * docs/performance.md has the measurements. */
#define MIN_BYTES ((size_t)32 << 10)
#define MIN_RECEIVERS 8
#define SAMPLE_BYTES ((size_t)8 << 10)
#define MAX_DEFLATE_RATIO 1032 /* a property of the format */

/* Succeeds only if the result is at most half the size. The caller frees it. */
static bool halve(const uint8_t *data, size_t size, struct dss_bytes *result)
{
    uLongf room = size / 2;
    result->data = xmalloc(room);
    bool fits = compress2(result->data, &room, data, size, Z_BEST_SPEED) == Z_OK;
    result->size = room;
    return fits;
}

struct frame *compress_if_faster(struct frame *frame, struct envelope envelope, uint32_t receivers)
{
    size_t size;
    const uint8_t *data = frame_data(frame, &size);
    if (size < MIN_BYTES || size > LINK_MAX_FRAME || receivers < MIN_RECEIVERS)
        return frame;

    /* A sample spares us the time for data that will not shrink, such as network addresses. */
    struct dss_bytes sample = {0};
    struct msg_compressed message = {.size = (uint32_t)size};
    if (halve(data + size / 2, SAMPLE_BYTES, &sample) && halve(data, size, &message.data)) {
        frame_release(frame);
        envelope.type = MSG_COMPRESSED;
        frame = message_encode(envelope, &message);
    }
    free(sample.data);
    free(message.data.data);
    return frame;
}

uint8_t *compress_restore(const struct msg_compressed *message)
{
    uLongf size = message->size;
    if (size > LINK_MAX_FRAME || size / MAX_DEFLATE_RATIO > message->data.size)
        return NULL;
    uint8_t *data = xmalloc(size);
    if (uncompress(data, &size, message->data.data, message->data.size) == Z_OK &&
        size == message->size)
        return data;
    free(data);
    return NULL;
}
