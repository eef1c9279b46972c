/* A buffer's memory and bounds. Every read of packed bytes passes through dss_take. */
#include <endian.h>
#include <stdlib.h>
#include <string.h>

#include "opal/dss/internal.h"
#include "opal/util/log.h"

#define MIN_SPARE 128

struct dss_buffer dss_view(const void *data, size_t size, bool described)
{
    return (struct dss_buffer){.data = (uint8_t *)data, .size = size, .described = described};
}

void dss_buffer_clear(struct dss_buffer *buffer)
{
    if (buffer->capacity)
        free(buffer->data);
    *buffer = (struct dss_buffer){.described = buffer->described};
}

/* Leaves room to spare even after one large value, so that the next field does not move it. */
static void grow(struct dss_buffer *buffer, size_t needed)
{
    size_t capacity = needed + needed / 2 + MIN_SPARE;
    bool borrowed = buffer->capacity == 0;
    uint8_t *data = xreallocarray(borrowed ? NULL : buffer->data, capacity, 1);
    if (borrowed && buffer->size)
        memcpy(data, buffer->data, buffer->size);
    buffer->data = data;
    buffer->capacity = capacity;
}

uint8_t *dss_extend(struct dss_buffer *buffer, size_t size)
{
    if (buffer->size + size >= buffer->capacity)
        grow(buffer, buffer->size + size);
    buffer->size += size;
    return buffer->data + buffer->size - size;
}

static size_t remaining(const struct dss_buffer *buffer)
{
    return buffer->cursor < buffer->size ? buffer->size - buffer->cursor : 0;
}

const uint8_t *dss_take(struct dss_buffer *buffer, size_t size, struct error *err)
{
    if (size > remaining(buffer)) {
        error_set(err, "the buffer is cut short: %zu bytes are needed at byte %zu of %zu", size,
                  buffer->cursor, buffer->size);
        return NULL;
    }
    buffer->cursor += size;
    return buffer->data + buffer->cursor - size;
}

void dss_put_tag(struct dss_buffer *buffer, dss_type tag)
{
    uint16_t packed = htobe16(tag);
    memcpy(dss_extend(buffer, sizeof packed), &packed, sizeof packed);
}

bool dss_get_tag(struct dss_buffer *buffer, dss_type *tag, struct error *err)
{
    const uint8_t *packed = dss_take(buffer, sizeof *tag, err);
    if (!packed)
        return false;
    memcpy(tag, packed, sizeof *tag);
    *tag = be16toh(*tag);
    return true;
}

void dss_set_length(struct dss_buffer *buffer, size_t offset, size_t length)
{
    if ((uint32_t)length != length) {
        log_error("cannot pack a length of %zu: the limit is 32 bits", length);
        abort();
    }
    uint32_t packed = htobe32((uint32_t)length);
    memcpy(buffer->data + offset, &packed, sizeof packed);
}

void dss_put_length(struct dss_buffer *buffer, size_t length)
{
    size_t offset = buffer->size;
    dss_extend(buffer, sizeof(uint32_t));
    dss_set_length(buffer, offset, length);
}

bool dss_get_length(struct dss_buffer *buffer, size_t *length, struct error *err)
{
    uint32_t number;
    const uint8_t *packed = dss_take(buffer, sizeof number, err);
    if (!packed)
        return false;
    memcpy(&number, packed, sizeof number);
    *length = be32toh(number);
    return true;
}

bool dss_get_count(struct dss_buffer *buffer, size_t least_size, size_t *count, struct error *err)
{
    if (!dss_get_length(buffer, count, err))
        return false;
    if (*count > remaining(buffer) / least_size)
        return error_set(err, "the buffer is cut short: %zu elements cannot fit in %zu bytes",
                         *count, remaining(buffer));
    return true;
}

bool dss_descend(struct dss_buffer *buffer, struct error *err)
{
    if (buffer->depth >= DSS_MAX_DEPTH)
        return error_set(err, "values are nested more than %d deep", DSS_MAX_DEPTH);
    buffer->depth++;
    return true;
}
