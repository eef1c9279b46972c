/* What the files of dss share. docs/dss.md gives the wire format.
 *
 * An item is a tag, in a described buffer only, and then a payload or a counted run of payloads.
 * The readers here fill a zeroed destination, and on failure leave it in a state that can be
 * freed: only the public functions clean up and put the cursor back. */
#ifndef OPAL_DSS_INTERNAL_H
#define OPAL_DSS_INTERNAL_H

#include "opal/dss/registry.h"

/* A tag is a type's id or DSS_TAG_RECORD, with DSS_TAG_ARRAY added for an array of it. */
enum { DSS_TAG_RECORD = DSS_LAST_PLUGIN_TYPE + 1, DSS_TAG_ARRAY = 0x8000 };

#define DSS_ORDER(a, b) (((a) > (b)) - ((a) < (b)))

/* buffer.c */

/* Makes the buffer `size` bytes longer, and returns the new bytes for the caller to fill. */
uint8_t *dss_extend(struct dss_buffer *buffer, size_t size);

/* Returns the next `size` bytes and moves past them, or NULL if there are fewer. */
const uint8_t *dss_take(struct dss_buffer *buffer, size_t size, struct error *err);
void dss_put_tag(struct dss_buffer *buffer, dss_type tag);
bool dss_get_tag(struct dss_buffer *buffer, dss_type *tag, struct error *err);
void dss_put_length(struct dss_buffer *buffer, size_t length);
void dss_set_length(struct dss_buffer *buffer, size_t offset, size_t length);
bool dss_get_length(struct dss_buffer *buffer, size_t *length, struct error *err);

/* Reads the number of elements that follow, each of at least `least_size` bytes. */
bool dss_get_count(struct dss_buffer *buffer, size_t least_size, size_t *count, struct error *err);

/* Goes one level deeper, if that is allowed. The caller lowers `depth` again. */
bool dss_descend(struct dss_buffer *buffer, struct error *err);

/* registry.c */

/* Aborts for an unknown id. */
NEVER_NULL const struct dss_type_info *dss_require_type(dss_type id);

/* As dss_find_type, for an id that may have come from outside. */
const struct dss_type_info *dss_check_type(dss_type id, struct error *err);

struct dss_tag_name {
    char text[96];
};
struct dss_tag_name dss_tag_name(dss_type tag);

/* item.c */

void dss_write_tag(struct dss_buffer *buffer, dss_type tag);
bool dss_expect_tag(struct dss_buffer *buffer, dss_type tag, struct error *err);
void dss_payload_pack(struct dss_buffer *buffer, const struct dss_type_info *type,
                      const void *value);
bool dss_payload_unpack(struct dss_buffer *buffer, const struct dss_type_info *type, void *value,
                        struct error *err);
void dss_item_pack(struct dss_buffer *buffer, const struct dss_type_info *type, const void *value);
bool dss_item_unpack(struct dss_buffer *buffer, const struct dss_type_info *type, void *value,
                     struct error *err);
void dss_item_copy(const struct dss_type_info *type, void *to, const void *from);
void dss_item_free(const struct dss_type_info *type, void *value);

/* array.c */

struct dss_array {
    char *items;
    size_t count;
};

void dss_array_pack(struct dss_buffer *buffer, const struct dss_type_info *type, const void *items,
                    size_t count);
bool dss_array_unpack(struct dss_buffer *buffer, const struct dss_type_info *type,
                      struct dss_array *array, struct error *err);
struct dss_array dss_array_copy(const struct dss_type_info *type, struct dss_array from);
int dss_array_compare(const struct dss_type_info *type, struct dss_array a, struct dss_array b);
void dss_array_print(FILE *out, const struct dss_type_info *type, struct dss_array array);
void dss_array_free(const struct dss_type_info *type, struct dss_array array);

/* number.c */

extern const struct dss_methods dss_bool_methods, dss_real_methods;
extern const struct dss_methods dss_signed_methods, dss_unsigned_methods;

/* Integers whose width depends on the host, and so travel as 64 bits. */
extern const struct dss_methods dss_native_signed_methods, dss_native_unsigned_methods;

/* Whether the type's packed form is its own bytes in big-endian order, all patterns valid. */
bool dss_is_plain_number(const struct dss_type_info *type);

/* Copies `count` numbers of `size` bytes between host and big-endian order, either way. */
void dss_convert_numbers(void *restrict to, const void *restrict from, size_t size, size_t count);

/* bytes.c */

extern const struct dss_methods dss_string_methods, dss_bytes_methods, dss_buffer_methods;

void dss_put_string(struct dss_buffer *buffer, const char *text);
bool dss_get_string(struct dss_buffer *buffer, char **text, struct error *err);
void dss_print_escaped(FILE *out, const char *text);
void dss_print_hex(FILE *out, const uint8_t *data, size_t size);

/* value.c */

extern const struct dss_methods dss_value_methods;

/* record.c */

/* The row of a record that has no id of its own. */
struct dss_type_info dss_record_type(const struct dss_record *record);

/* stats.c */

extern const struct dss_record dss_proc_stats_record, dss_node_stats_record;

/* types.c */

/* Returns NULL unless `id` is a built-in type. */
const struct dss_type_info *dss_builtin_type(dss_type id);

/* describe.c */

/* Prints all that the buffer holds, with `separator` between the values. */
void dss_describe(FILE *out, const struct dss_buffer *buffer, const char *separator);

#endif
