/* Prints a described buffer from its tags and names alone. */
#include <stdlib.h>

#include "opal/dss/internal.h"

static bool describe_payload(FILE *out, struct dss_buffer *buffer, dss_type id, struct error *err);

static bool describe_tagged(FILE *out, struct dss_buffer *buffer, dss_type tag, struct error *err)
{
    size_t count;
    if (!(tag & DSS_TAG_ARRAY))
        return describe_payload(out, buffer, tag, err);
    if (!dss_get_count(buffer, 1, &count, err))
        return false;
    fputc('[', out);
    for (size_t i = 0; i < count; i++) {
        fputs(i ? ", " : "", out);
        if (!describe_payload(out, buffer, tag & (DSS_TAG_ARRAY - 1), err))
            return false;
    }
    fputc(']', out);
    return true;
}

static bool describe_with_type(FILE *out, struct dss_buffer *buffer, struct error *err)
{
    dss_type tag;
    if (!dss_get_tag(buffer, &tag, err))
        return false;
    if (tag == 0) {
        fputs("none", out);
        return true;
    }
    fprintf(out, "%s: ", dss_tag_name(tag).text);
    return describe_tagged(out, buffer, tag, err);
}

static bool describe_name(FILE *out, struct dss_buffer *buffer, const char *suffix,
                          struct error *err)
{
    char *name;
    if (!dss_get_string(buffer, &name, err))
        return false;
    dss_print_escaped(out, name ? name : "");
    fputs(suffix, out);
    free(name);
    return true;
}

static bool describe_record(FILE *out, struct dss_buffer *buffer, struct error *err)
{
    size_t count;
    if (!describe_name(out, buffer, " {", err) || !dss_get_count(buffer, 1, &count, err))
        return false;
    for (size_t i = 0; i < count; i++) {
        dss_type tag;
        fputs(i ? ", " : "", out);
        if (!describe_name(out, buffer, " = ", err) || !dss_get_tag(buffer, &tag, err) ||
            !describe_tagged(out, buffer, tag, err))
            return false;
    }
    fputc('}', out);
    return true;
}

static bool describe_unregistered(FILE *out, struct dss_buffer *buffer, struct error *err)
{
    size_t size;
    if (!dss_get_length(buffer, &size, err))
        return false;
    const uint8_t *packed = dss_take(buffer, size, err);
    if (packed)
        dss_print_hex(out, packed, size);
    return packed != NULL;
}

static bool describe_by_unpacking(FILE *out, struct dss_buffer *buffer,
                                  const struct dss_type_info *type, struct error *err)
{
    void *value = xcalloc(1, type->size);
    bool ok = dss_payload_unpack(buffer, type, value, err);
    if (ok)
        type->methods->print(out, type, value);
    dss_item_free(type, value);
    free(value);
    return ok;
}

/* Records and DSS_VALUE are walked, not unpacked, since they may hold a type unknown here. */
static bool describe_payload(FILE *out, struct dss_buffer *buffer, dss_type id, struct error *err)
{
    const struct dss_type_info *builtin = dss_builtin_type(id);
    if (id == DSS_TAG_RECORD || id == DSS_VALUE || (builtin && builtin->record)) {
        if (!dss_descend(buffer, err))
            return false;
        bool ok = id == DSS_VALUE ? describe_with_type(out, buffer, err)
                                  : describe_record(out, buffer, err);
        buffer->depth--;
        return ok;
    }
    const struct dss_type_info *type = dss_check_type(id, err);
    if (type)
        return describe_by_unpacking(out, buffer, type, err);
    return id >= DSS_FIRST_REGISTERED && describe_unregistered(out, buffer, err);
}

void dss_describe(FILE *out, const struct dss_buffer *buffer, const char *separator)
{
    /* A nested buffer comes back here through print methods, which carry no depth. */
    static _Thread_local unsigned nesting;

    if (!buffer->described || nesting >= DSS_MAX_DEPTH) {
        dss_print_hex(out, buffer->data, buffer->size);
        return;
    }
    struct dss_buffer view = dss_view(buffer->data, buffer->size, true);
    struct error err;
    bool ok = true;
    nesting++;
    while (ok && view.cursor < view.size) {
        fputs(view.cursor ? separator : "", out);
        ok = describe_with_type(out, &view, &err);
    }
    nesting--;
    if (!ok) {
        fputs("<corrupt: ", out);
        dss_print_escaped(out, err.text);
        fputc('>', out);
    }
}

void dss_print_buffer(FILE *out, const struct dss_buffer *buffer)
{
    if (buffer->size == 0)
        return;
    dss_describe(out, buffer, "\n");
    fputc('\n', out);
}
