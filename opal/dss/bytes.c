/* The types that are a length and then bytes: strings, byte objects and nested buffers. */
#include <stdlib.h>
#include <string.h>

#include "opal/dss/internal.h"

#define MAX_PRINTED_BYTES 32

/* The length counts one more than the characters, which leaves 0 to stand for NULL. */
void dss_put_string(struct dss_buffer *buffer, const char *text)
{
    size_t length = text ? strlen(text) : 0;
    dss_put_length(buffer, text ? length + 1 : 0);
    if (length)
        memcpy(dss_extend(buffer, length), text, length);
}

bool dss_get_string(struct dss_buffer *buffer, char **text, struct error *err)
{
    size_t size;
    *text = NULL;
    if (!dss_get_length(buffer, &size, err))
        return false;
    if (size == 0)
        return true;
    const uint8_t *packed = dss_take(buffer, size - 1, err);
    if (!packed)
        return false;
    if (memchr(packed, '\0', size - 1))
        return error_set(err, "a string holds a NUL byte");
    *text = xstrndup((const char *)packed, size - 1);
    return true;
}

void dss_print_escaped(FILE *out, const char *text)
{
    for (; *text; text++) {
        unsigned char byte = (unsigned char)*text;
        if (byte == '"' || byte == '\\')
            fprintf(out, "\\%c", byte);
        else if (byte < ' ' || byte > '~')
            fprintf(out, "\\x%02x", byte);
        else
            fputc(byte, out);
    }
}

static void pack_string(struct dss_buffer *buffer, const struct dss_type_info *type,
                        const void *value)
{
    dss_put_string(buffer, *(char *const *)value);
}

static bool unpack_string(struct dss_buffer *buffer, const struct dss_type_info *type, void *value,
                          struct error *err)
{
    return dss_get_string(buffer, value, err);
}

static int compare_strings(const struct dss_type_info *type, const void *a, const void *b)
{
    const char *x = *(char *const *)a, *y = *(char *const *)b;
    return x && y ? strcmp(x, y) : !y - !x;
}

static void print_string(FILE *out, const struct dss_type_info *type, const void *value)
{
    const char *text = *(char *const *)value;
    if (!text) {
        fputs("null", out);
        return;
    }
    fputc('"', out);
    dss_print_escaped(out, text);
    fputc('"', out);
}

static void copy_string(const struct dss_type_info *type, void *to, const void *from)
{
    *(char **)to = xstrdup(*(char *const *)from);
}

static void free_string(const struct dss_type_info *type, void *value)
{
    free(*(char **)value);
}

const struct dss_methods dss_string_methods = {
    pack_string, unpack_string, compare_strings, print_string, copy_string, free_string,
};

void dss_print_hex(FILE *out, const uint8_t *data, size_t size)
{
    fprintf(out, "<%zu bytes%s", size, size ? ": " : "");
    for (size_t i = 0; i < size && i < MAX_PRINTED_BYTES; i++)
        fprintf(out, "%02x", data[i]);
    fputs(size > MAX_PRINTED_BYTES ? "...>" : ">", out);
}

static struct dss_bytes duplicate(const uint8_t *data, size_t size)
{
    return (struct dss_bytes){size ? xmemdup(data, size) : NULL, size};
}

static void pack_bytes(struct dss_buffer *buffer, const struct dss_type_info *type,
                       const void *value)
{
    const struct dss_bytes *bytes = value;
    dss_put_length(buffer, bytes->size);
    if (bytes->size)
        memcpy(dss_extend(buffer, bytes->size), bytes->data, bytes->size);
}

static bool unpack_bytes(struct dss_buffer *buffer, const struct dss_type_info *type, void *value,
                         struct error *err)
{
    size_t size;
    if (!dss_get_length(buffer, &size, err))
        return false;
    const uint8_t *packed = dss_take(buffer, size, err);
    if (packed)
        *(struct dss_bytes *)value = duplicate(packed, size);
    return packed != NULL;
}

static int compare_bytes(const struct dss_type_info *type, const void *a, const void *b)
{
    const struct dss_bytes *x = a, *y = b;
    size_t common = x->size < y->size ? x->size : y->size;
    int order = common ? memcmp(x->data, y->data, common) : 0;
    return order ? order : DSS_ORDER(x->size, y->size);
}

static void print_bytes(FILE *out, const struct dss_type_info *type, const void *value)
{
    const struct dss_bytes *bytes = value;
    dss_print_hex(out, bytes->data, bytes->size);
}

static void copy_bytes(const struct dss_type_info *type, void *to, const void *from)
{
    const struct dss_bytes *bytes = from;
    *(struct dss_bytes *)to = duplicate(bytes->data, bytes->size);
}

static void free_bytes(const struct dss_type_info *type, void *value)
{
    free(((struct dss_bytes *)value)->data);
}

const struct dss_methods dss_bytes_methods = {
    pack_bytes, unpack_bytes, compare_bytes, print_bytes, copy_bytes, free_bytes,
};

static struct dss_buffer buffer_owning(struct dss_bytes bytes, bool described)
{
    struct dss_buffer buffer = dss_view(bytes.data, bytes.size, described);
    buffer.capacity = bytes.size;
    return buffer;
}

static void pack_buffer(struct dss_buffer *buffer, const struct dss_type_info *type,
                        const void *value)
{
    const struct dss_buffer *inner = value;
    dss_bool_methods.pack(buffer, type, &inner->described);
    pack_bytes(buffer, type, &(struct dss_bytes){inner->data, inner->size});
}

static bool unpack_buffer(struct dss_buffer *buffer, const struct dss_type_info *type, void *value,
                          struct error *err)
{
    bool described;
    struct dss_bytes bytes;
    if (!dss_bool_methods.unpack(buffer, type, &described, err) ||
        !unpack_bytes(buffer, type, &bytes, err))
        return false;
    *(struct dss_buffer *)value = buffer_owning(bytes, described);
    return true;
}

static int compare_buffers(const struct dss_type_info *type, const void *a, const void *b)
{
    const struct dss_buffer *x = a, *y = b;
    if (x->described != y->described)
        return x->described - y->described;
    return compare_bytes(type, &(struct dss_bytes){x->data, x->size},
                         &(struct dss_bytes){y->data, y->size});
}

static void print_buffer(FILE *out, const struct dss_type_info *type, const void *value)
{
    fputc('{', out);
    dss_describe(out, value, ", ");
    fputc('}', out);
}

static void copy_buffer(const struct dss_type_info *type, void *to, const void *from)
{
    const struct dss_buffer *source = from;
    struct dss_buffer *copy = to;
    *copy = buffer_owning(duplicate(source->data, source->size), source->described);
    copy->cursor = source->cursor;
}

static void free_buffer(const struct dss_type_info *type, void *value)
{
    dss_buffer_clear(value);
}

const struct dss_methods dss_buffer_methods = {
    pack_buffer, unpack_buffer, compare_buffers, print_buffer, copy_buffer, free_buffer,
};
