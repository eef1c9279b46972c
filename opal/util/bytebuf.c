#include "opal/util/bytebuf.h"

#include <stdlib.h>
#include <sys/param.h>

#include "opal/util/alloc.h"

uint8_t *bytebuf_reserve(struct bytebuf *buffer, size_t more)
{
    if (!buffer->data || buffer->capacity - buffer->size < more) {
        buffer->capacity = MAX(buffer->size + more, buffer->capacity * 2);
        buffer->data = xreallocarray(buffer->data, buffer->capacity, 1);
    }
    return buffer->data + buffer->size;
}

void bytebuf_drop(struct bytebuf *buffer, size_t count)
{
    buffer->size -= count;
    if (count && buffer->size)
        memmove(buffer->data, buffer->data + count, buffer->size);
}

void bytebuf_clear(struct bytebuf *buffer)
{
    free(buffer->data);
    *buffer = (struct bytebuf){0};
}
