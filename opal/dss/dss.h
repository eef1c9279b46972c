/* Typed buffers: the form in which every message travels.
 *
 * Values are packed big-endian, and native-width types as 64 bits, so any two hosts agree.
 * A compact buffer holds only the values. A described one also holds each value's type, so that
 * a wrong type is caught at unpacking, and the buffer can be printed without knowing its layout.
 *
 * Unpacking trusts nothing. A truncated or corrupt buffer gives an error, leaves the cursor where
 * it was and the destination zeroed, and never allocates more than a small multiple of the bytes
 * that are really there. Unpacked and copied values own their memory.
 *
 * Packing cannot fail. A type that is not registered, or a length that needs more than 32 bits,
 * is a bug in the caller, and aborts. */
#ifndef OPAL_DSS_DSS_H
#define OPAL_DSS_DSS_H

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#include "opal/dss/types.h"
#include "opal/util/error.h"

/* Values that lie deeper inside one another are refused at unpacking. */
#define DSS_MAX_DEPTH 32

/* All zero is an empty compact buffer. */
struct dss_buffer {
    uint8_t *data;
    size_t size;
    size_t capacity; /* 0 when `data` is borrowed */
    size_t cursor;   /* where unpacking goes on */
    bool described;
    uint8_t depth; /* private: how many values are being unpacked, one inside another */
};

/* A buffer for unpacking that borrows `data`. */
struct dss_buffer dss_view(const void *data, size_t size, bool described);

/* Frees the contents. The buffer stays compact or described, and can be used again. */
void dss_buffer_clear(struct dss_buffer *buffer);

/* Prints a line for each value of a described buffer, from its start, whatever it holds. */
void dss_print_buffer(FILE *out, const struct dss_buffer *buffer);

/* `value` points to the C type that types.h gives for `type`: a `char **` for a string. What is
 * packed may not lie in `buffer` itself. What a destination held before is not freed. */
void dss_pack(struct dss_buffer *buffer, dss_type type, const void *value);
bool dss_unpack(struct dss_buffer *buffer, dss_type type, void *value, struct error *err);
void dss_copy(dss_type type, void *to, const void *from);

/* Returns less than, equal to or more than zero, as strcmp does. */
int dss_compare(dss_type type, const void *a, const void *b);

/* Prints on one line, without ending it. Strings are quoted and escaped. */
void dss_print(FILE *out, dss_type type, const void *value);

/* Frees what the value owns, and zeroes it. */
void dss_free(dss_type type, void *value);

/* An array is unpacked as an array, never as single values. `items_out` is the address of the
 * pointer that receives it: an `int32_t **` for DSS_INT32. One zeroed element follows the last.
 * Any element of an array of strings may be NULL: check that before using it as an argv. */
void dss_pack_array(struct dss_buffer *buffer, dss_type type, const void *items, size_t count);
bool dss_unpack_array(struct dss_buffer *buffer, dss_type type, void *items_out, size_t *count,
                      struct error *err);
void dss_free_array(dss_type type, void *items, size_t count);

/* A record is a C struct described by a table of its fields. That one table is its encoder,
 * decoder, copier, comparer, printer and destructor. Members that the table leaves out are zero
 * in an unpacked or copied struct. */
struct dss_record;

struct dss_field {
    const char *name;
    dss_type type;
    const struct dss_record *record; /* instead of `type`, for a nested struct */
    size_t offset;
    bool is_array; /* then the member is a pointer, with a size_t count at `count_offset` */
    size_t count_offset;
    bool refuses_null; /* of strings */
};

struct dss_record {
    const char *name;
    size_t size;
    const struct dss_field *fields;
    size_t field_count;
};

/* Rows of a field table. An unpacked or copied array has one more, zeroed, element after its
 * end, so an array of texts can serve as an argv. */
// clang-format off
#define DSS_FIELD(owner, member, type) {#member, type, NULL, offsetof(owner, member), false, 0, false}
#define DSS_ARRAY(owner, member, count, type) \
    {#member, type, NULL, offsetof(owner, member), true, offsetof(owner, count), false}
#define DSS_NESTED(owner, member, record) \
    {#member, 0, &(record), offsetof(owner, member), false, 0, false}
#define DSS_NESTED_ARRAY(owner, member, count, record) \
    {#member, 0, &(record), offsetof(owner, member), true, offsetof(owner, count), false}

/* Strings among which a NULL is refused at unpacking. */
#define DSS_TEXT(owner, member) {#member, DSS_STRING, NULL, offsetof(owner, member), false, 0, true}
#define DSS_TEXTS(owner, member, count) \
    {#member, DSS_STRING, NULL, offsetof(owner, member), true, offsetof(owner, count), true}

/* An initializer: `const struct dss_record r = DSS_RECORD(struct point, DSS_FIELD(...), ...);` */
#define DSS_RECORD(owner, ...)                                     \
    {#owner, sizeof(owner), (const struct dss_field[]){__VA_ARGS__}, \
     sizeof((const struct dss_field[]){__VA_ARGS__}) / sizeof(struct dss_field)}
// clang-format on

void dss_pack_record(struct dss_buffer *buffer, const struct dss_record *record, const void *value);
bool dss_unpack_record(struct dss_buffer *buffer, const struct dss_record *record, void *value,
                       struct error *err);
void dss_copy_record(const struct dss_record *record, void *to, const void *from);
int dss_compare_record(const struct dss_record *record, const void *a, const void *b);
void dss_print_record(FILE *out, const struct dss_record *record, const void *value);

/* Frees what the value owns, and zeroes it. */
void dss_free_record(const struct dss_record *record, void *value);

#endif
