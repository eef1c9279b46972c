/* Counted runs of values of one type. */
#include <stdlib.h>
#include <string.h>

#include "opal/dss/internal.h"

#define FIRST_CAPACITY 4

void dss_array_pack(struct dss_buffer *buffer, const struct dss_type_info *type, const void *items,
                    size_t count)
{
    dss_write_tag(buffer, type->id | DSS_TAG_ARRAY);
    dss_put_length(buffer, count);
    if (dss_is_plain_number(type)) {
        dss_convert_numbers(dss_extend(buffer, count * type->size), items, type->size, count);
        return;
    }
    for (size_t i = 0; i < count; i++)
        dss_payload_pack(buffer, type, (const char *)items + i * type->size);
}

/* Makes room for `capacity` elements and the zeroed one that follows them. */
static void reserve(struct dss_array *array, size_t size, size_t capacity)
{
    array->items = xreallocarray(array->items, capacity + 1, size);
    memset(array->items + capacity * size, 0, size);
}

static bool unpack_numbers(struct dss_buffer *buffer, size_t size, struct dss_array *array,
                           struct error *err)
{
    size_t count;
    if (!dss_get_count(buffer, size, &count, err))
        return false;
    reserve(array, size, count);
    dss_convert_numbers(array->items, dss_take(buffer, count * size, err), size, count);
    array->count = count;
    return true;
}

/* An element may be far larger in memory than packed, so the array grows as elements really
 * arrive, and not to the size that the count claims. */
static bool unpack_elements(struct dss_buffer *buffer, const struct dss_type_info *type,
                            struct dss_array *array, struct error *err)
{
    size_t count;
    if (!dss_get_count(buffer, 1, &count, err))
        return false;
    size_t capacity = count < FIRST_CAPACITY ? count : FIRST_CAPACITY;
    reserve(array, type->size, capacity);
    while (array->count < count) {
        if (array->count == capacity) {
            capacity = count - capacity < capacity ? count : 2 * capacity;
            reserve(array, type->size, capacity);
        }
        void *element = memset(array->items + array->count++ * type->size, 0, type->size);
        if (!dss_payload_unpack(buffer, type, element, err))
            return false;
    }
    return true;
}

bool dss_array_unpack(struct dss_buffer *buffer, const struct dss_type_info *type,
                      struct dss_array *array, struct error *err)
{
    if (!dss_expect_tag(buffer, type->id | DSS_TAG_ARRAY, err))
        return false;
    return dss_is_plain_number(type) ? unpack_numbers(buffer, type->size, array, err)
                                     : unpack_elements(buffer, type, array, err);
}

struct dss_array dss_array_copy(const struct dss_type_info *type, struct dss_array from)
{
    struct dss_array to = {.count = from.count};
    reserve(&to, type->size, from.count);
    if (type->methods->copy) {
        for (size_t i = 0; i < from.count; i++)
            dss_item_copy(type, to.items + i * type->size, from.items + i * type->size);
    } else if (from.count) {
        memcpy(to.items, from.items, from.count * type->size);
    }
    return to;
}

int dss_array_compare(const struct dss_type_info *type, struct dss_array a, struct dss_array b)
{
    for (size_t i = 0; i < a.count && i < b.count; i++) {
        int order =
            type->methods->compare(type, a.items + i * type->size, b.items + i * type->size);
        if (order)
            return order;
    }
    return DSS_ORDER(a.count, b.count);
}

void dss_array_print(FILE *out, const struct dss_type_info *type, struct dss_array array)
{
    fputc('[', out);
    for (size_t i = 0; i < array.count; i++) {
        fputs(i ? ", " : "", out);
        type->methods->print(out, type, array.items + i * type->size);
    }
    fputc(']', out);
}

void dss_array_free(const struct dss_type_info *type, struct dss_array array)
{
    for (size_t i = 0; type->methods->free && i < array.count; i++)
        type->methods->free(type, array.items + i * type->size);
    free(array.items);
}
