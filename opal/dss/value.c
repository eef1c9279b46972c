/* DSS_VALUE: a value whose type is known only at run time. */
#include <stdlib.h>

#include "opal/dss/internal.h"

static void pack_value(struct dss_buffer *buffer, const struct dss_type_info *type,
                       const void *value)
{
    const struct dss_value *any = value;
    dss_put_tag(buffer, any->type);
    if (any->type)
        dss_payload_pack(buffer, dss_require_type(any->type), any->data);
}

static bool unpack_value(struct dss_buffer *buffer, const struct dss_type_info *type, void *value,
                         struct error *err)
{
    dss_type id;
    if (!dss_get_tag(buffer, &id, err))
        return false;
    if (id == 0)
        return true;
    const struct dss_type_info *held = dss_check_type(id, err);
    if (!held)
        return false;
    struct dss_value *any = value;
    *any = (struct dss_value){id, xcalloc(1, held->size)};
    return dss_payload_unpack(buffer, held, any->data, err);
}

static int compare_values(const struct dss_type_info *type, const void *a, const void *b)
{
    const struct dss_value *x = a, *y = b;
    if (x->type && x->type == y->type)
        return dss_compare(x->type, x->data, y->data);
    return DSS_ORDER(x->type, y->type);
}

static void print_value(FILE *out, const struct dss_type_info *type, const void *value)
{
    const struct dss_value *any = value;
    if (!any->type) {
        fputs("none", out);
        return;
    }
    fprintf(out, "%s: ", dss_require_type(any->type)->name);
    dss_print(out, any->type, any->data);
}

static void copy_value(const struct dss_type_info *type, void *to, const void *from)
{
    const struct dss_value *source = from;
    if (!source->type)
        return;
    const struct dss_type_info *held = dss_require_type(source->type);
    struct dss_value *copy = to;
    *copy = (struct dss_value){source->type, xmalloc(held->size)};
    dss_item_copy(held, copy->data, source->data);
}

static void free_value(const struct dss_type_info *type, void *value)
{
    struct dss_value *any = value;
    if (any->type)
        dss_free(any->type, any->data);
    free(any->data);
}

const struct dss_methods dss_value_methods = {
    pack_value, unpack_value, compare_values, print_value, copy_value, free_value,
};
