/* One value of any type: its tag, and the calls to its methods. */
#include <string.h>

#include "opal/dss/internal.h"

void dss_write_tag(struct dss_buffer *buffer, dss_type tag)
{
    if (buffer->described)
        dss_put_tag(buffer, tag);
}

bool dss_expect_tag(struct dss_buffer *buffer, dss_type tag, struct error *err)
{
    dss_type found;
    if (!buffer->described)
        return true;
    if (!dss_get_tag(buffer, &found, err))
        return false;
    return found == tag || error_set(err, "expected %s but found %s", dss_tag_name(tag).text,
                                     dss_tag_name(found).text);
}

/* The length lets a process that lacks the type print the rest of the buffer. */
static bool has_length(const struct dss_buffer *buffer, const struct dss_type_info *type)
{
    return buffer->described && type->id >= DSS_FIRST_REGISTERED && type->id != DSS_TAG_RECORD;
}

void dss_payload_pack(struct dss_buffer *buffer, const struct dss_type_info *type,
                      const void *value)
{
    if (!has_length(buffer, type)) {
        type->methods->pack(buffer, type, value);
        return;
    }
    size_t length_offset = buffer->size;
    dss_put_length(buffer, 0);
    size_t start = buffer->size;
    type->methods->pack(buffer, type, value);
    dss_set_length(buffer, length_offset, buffer->size - start);
}

static bool unpack_with_length(struct dss_buffer *buffer, const struct dss_type_info *type,
                               void *value, struct error *err)
{
    size_t length;
    if (!dss_get_length(buffer, &length, err))
        return false;
    size_t start = buffer->cursor;
    if (!type->methods->unpack(buffer, type, value, err))
        return false;
    if (buffer->cursor - start != length)
        return error_set(err, "a value of type %s takes %zu bytes but claims %zu", type->name,
                         buffer->cursor - start, length);
    return true;
}

bool dss_payload_unpack(struct dss_buffer *buffer, const struct dss_type_info *type, void *value,
                        struct error *err)
{
    if (!dss_descend(buffer, err))
        return false;
    bool ok = has_length(buffer, type) ? unpack_with_length(buffer, type, value, err)
                                       : type->methods->unpack(buffer, type, value, err);
    buffer->depth--;
    return ok;
}

void dss_item_pack(struct dss_buffer *buffer, const struct dss_type_info *type, const void *value)
{
    dss_write_tag(buffer, type->id);
    dss_payload_pack(buffer, type, value);
}

bool dss_item_unpack(struct dss_buffer *buffer, const struct dss_type_info *type, void *value,
                     struct error *err)
{
    return dss_expect_tag(buffer, type->id, err) && dss_payload_unpack(buffer, type, value, err);
}

void dss_item_copy(const struct dss_type_info *type, void *to, const void *from)
{
    if (type->methods->copy) {
        memset(to, 0, type->size);
        type->methods->copy(type, to, from);
    } else {
        memcpy(to, from, type->size);
    }
}

void dss_item_free(const struct dss_type_info *type, void *value)
{
    if (type->methods->free)
        type->methods->free(type, value);
    memset(value, 0, type->size);
}
