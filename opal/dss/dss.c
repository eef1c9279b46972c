/* The public calls. They find the type's row, and undo a failed unpacking. */
#include <string.h>

#include "opal/dss/internal.h"

static bool unpack_or_undo(struct dss_buffer *buffer, const struct dss_type_info *type, void *value,
                           struct error *err)
{
    size_t start = buffer->cursor;
    memset(value, 0, type->size);
    if (dss_item_unpack(buffer, type, value, err))
        return true;
    dss_item_free(type, value);
    buffer->cursor = start;
    return false;
}

void dss_pack(struct dss_buffer *buffer, dss_type type, const void *value)
{
    dss_item_pack(buffer, dss_require_type(type), value);
}

bool dss_unpack(struct dss_buffer *buffer, dss_type type, void *value, struct error *err)
{
    const struct dss_type_info *info = dss_check_type(type, err);
    return info && unpack_or_undo(buffer, info, value, err);
}

void dss_copy(dss_type type, void *to, const void *from)
{
    dss_item_copy(dss_require_type(type), to, from);
}

int dss_compare(dss_type type, const void *a, const void *b)
{
    const struct dss_type_info *info = dss_require_type(type);
    return info->methods->compare(info, a, b);
}

void dss_print(FILE *out, dss_type type, const void *value)
{
    const struct dss_type_info *info = dss_require_type(type);
    info->methods->print(out, info, value);
}

void dss_free(dss_type type, void *value)
{
    dss_item_free(dss_require_type(type), value);
}

void dss_pack_array(struct dss_buffer *buffer, dss_type type, const void *items, size_t count)
{
    dss_array_pack(buffer, dss_require_type(type), items, count);
}

bool dss_unpack_array(struct dss_buffer *buffer, dss_type type, void *items_out, size_t *count,
                      struct error *err)
{
    size_t start = buffer->cursor;
    struct dss_array array = {0};
    const struct dss_type_info *info = dss_check_type(type, err);
    bool ok = info && dss_array_unpack(buffer, info, &array, err);
    if (info && !ok) {
        dss_array_free(info, array);
        array = (struct dss_array){0};
        buffer->cursor = start;
    }
    memcpy(items_out, &array.items, sizeof array.items);
    *count = array.count;
    return ok;
}

void dss_free_array(dss_type type, void *items, size_t count)
{
    dss_array_free(dss_require_type(type), (struct dss_array){items, count});
}

void dss_pack_record(struct dss_buffer *buffer, const struct dss_record *record, const void *value)
{
    struct dss_type_info type = dss_record_type(record);
    dss_item_pack(buffer, &type, value);
}

bool dss_unpack_record(struct dss_buffer *buffer, const struct dss_record *record, void *value,
                       struct error *err)
{
    struct dss_type_info type = dss_record_type(record);
    return unpack_or_undo(buffer, &type, value, err);
}

void dss_copy_record(const struct dss_record *record, void *to, const void *from)
{
    struct dss_type_info type = dss_record_type(record);
    dss_item_copy(&type, to, from);
}

int dss_compare_record(const struct dss_record *record, const void *a, const void *b)
{
    struct dss_type_info type = dss_record_type(record);
    return type.methods->compare(&type, a, b);
}

void dss_print_record(FILE *out, const struct dss_record *record, const void *value)
{
    struct dss_type_info type = dss_record_type(record);
    type.methods->print(out, &type, value);
}

void dss_free_record(const struct dss_record *record, void *value)
{
    struct dss_type_info type = dss_record_type(record);
    dss_item_free(&type, value);
}
