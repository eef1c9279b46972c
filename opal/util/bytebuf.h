/* A growing, contiguous run of bytes. All zero is the empty one. */
#ifndef OPAL_UTIL_BYTEBUF_H
#define OPAL_UTIL_BYTEBUF_H

#include <stdint.h>
#include <string.h>

struct bytebuf {
    uint8_t *data;
    size_t size;
    size_t capacity;
};

/* Makes room for `more` bytes, and returns where they go. The caller then adds to `size`. */
uint8_t *bytebuf_reserve(struct bytebuf *buffer, size_t more);

/* Inline, because tagging calls it twice for every line of output. */
static inline void bytebuf_add(struct bytebuf *buffer, const void *data, size_t size)
{
    if (size == 0)
        return;
    if (!buffer->data || buffer->capacity - buffer->size < size)
        memcpy(bytebuf_reserve(buffer, size), data, size);
    else
        memcpy(buffer->data + buffer->size, data, size);
    buffer->size += size;
}

/* Removes the first `count` bytes. */
void bytebuf_drop(struct bytebuf *buffer, size_t count);
void bytebuf_clear(struct bytebuf *buffer);

#endif
