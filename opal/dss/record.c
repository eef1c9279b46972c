/* The methods of a record: each walks the table of fields. */
#include <stdlib.h>
#include <string.h>

#include "opal/dss/internal.h"
#include "opal/util/text.h"

struct dss_type_info dss_record_type(const struct dss_record *record)
{
    return (struct dss_type_info){
        DSS_TAG_RECORD, record->name, record->size, &dss_record_methods, record,
    };
}

static struct dss_type_info field_type(const struct dss_field *field)
{
    return field->record ? dss_record_type(field->record) : *dss_require_type(field->type);
}

static void *member(const struct dss_field *field, const void *owner)
{
    return (char *)owner + field->offset;
}

/* memcpy, because the member is a pointer to some other type than char. */
static struct dss_array get_array(const struct dss_field *field, const void *owner)
{
    struct dss_array array;
    memcpy(&array.items, member(field, owner), sizeof array.items);
    memcpy(&array.count, (const char *)owner + field->count_offset, sizeof array.count);
    return array;
}

static void set_array(const struct dss_field *field, void *owner, struct dss_array array)
{
    memcpy(member(field, owner), &array.items, sizeof array.items);
    memcpy((char *)owner + field->count_offset, &array.count, sizeof array.count);
}

static void pack_field(struct dss_buffer *buffer, const struct dss_field *field, const void *owner)
{
    struct dss_type_info type = field_type(field);
    if (buffer->described)
        dss_put_string(buffer, field->name);
    if (field->is_array) {
        struct dss_array array = get_array(field, owner);
        dss_array_pack(buffer, &type, array.items, array.count);
    } else {
        dss_item_pack(buffer, &type, member(field, owner));
    }
}

static void pack_record(struct dss_buffer *buffer, const struct dss_type_info *type,
                        const void *value)
{
    const struct dss_record *record = type->record;
    if (buffer->described) {
        dss_put_string(buffer, record->name);
        dss_put_length(buffer, record->field_count);
    }
    for (size_t i = 0; i < record->field_count; i++)
        pack_field(buffer, &record->fields[i], value);
}

static bool expect_name(struct dss_buffer *buffer, const char *expected, struct error *err)
{
    char *found, shown[128];
    if (!dss_get_string(buffer, &found, err))
        return false;
    bool same = found && strcmp(found, expected) == 0;
    if (!same)
        error_set(err, "expected %s but found %s", expected,
                  text_printable(shown, sizeof shown, found ? found : "no name"));
    free(found);
    return same;
}

static bool expect_heading(struct dss_buffer *buffer, const struct dss_record *record,
                           struct error *err)
{
    size_t count;
    if (!expect_name(buffer, record->name, err) || !dss_get_length(buffer, &count, err))
        return false;
    if (count != record->field_count)
        return error_set(err, "expected %zu fields in %s but found %zu", record->field_count,
                         record->name, count);
    return true;
}

static bool unpack_field(struct dss_buffer *buffer, const struct dss_field *field, void *owner,
                         struct error *err)
{
    struct dss_type_info type = field_type(field);
    if (buffer->described && !expect_name(buffer, field->name, err))
        return false;
    if (!field->is_array)
        return dss_item_unpack(buffer, &type, member(field, owner), err);
    struct dss_array array = {0};
    bool ok = dss_array_unpack(buffer, &type, &array, err);
    set_array(field, owner, array);
    return ok;
}

static bool check_texts(const struct dss_field *field, const void *owner, struct error *err)
{
    struct dss_array texts = field->is_array
                                 ? get_array(field, owner)
                                 : (struct dss_array){.items = member(field, owner), .count = 1};
    for (size_t i = 0; i < texts.count; i++)
        if (!((char **)texts.items)[i])
            return error_set(err, "a text is missing");
    return true;
}

static bool unpack_record(struct dss_buffer *buffer, const struct dss_type_info *type, void *value,
                          struct error *err)
{
    const struct dss_record *record = type->record;
    if (buffer->described && !expect_heading(buffer, record, err))
        return false;
    for (size_t i = 0; i < record->field_count; i++) {
        const struct dss_field *field = &record->fields[i];
        if (!unpack_field(buffer, field, value, err) ||
            (field->refuses_null && !check_texts(field, value, err)))
            return err && error_set(err, "%s, in %s of %s", err->text, field->name, record->name);
    }
    return true;
}

static int compare_fields(const struct dss_field *field, const void *a, const void *b)
{
    struct dss_type_info type = field_type(field);
    if (field->is_array)
        return dss_array_compare(&type, get_array(field, a), get_array(field, b));
    return type.methods->compare(&type, member(field, a), member(field, b));
}

static int compare_records(const struct dss_type_info *type, const void *a, const void *b)
{
    int order = 0;
    for (size_t i = 0; order == 0 && i < type->record->field_count; i++)
        order = compare_fields(&type->record->fields[i], a, b);
    return order;
}

static void print_record(FILE *out, const struct dss_type_info *type, const void *value)
{
    fprintf(out, "%s {", type->record->name);
    for (size_t i = 0; i < type->record->field_count; i++) {
        const struct dss_field *field = &type->record->fields[i];
        struct dss_type_info held = field_type(field);
        fprintf(out, "%s%s = ", i ? ", " : "", field->name);
        if (field->is_array)
            dss_array_print(out, &held, get_array(field, value));
        else
            held.methods->print(out, &held, member(field, value));
    }
    fputc('}', out);
}

static void copy_record(const struct dss_type_info *type, void *to, const void *from)
{
    for (size_t i = 0; i < type->record->field_count; i++) {
        const struct dss_field *field = &type->record->fields[i];
        struct dss_type_info held = field_type(field);
        if (field->is_array)
            set_array(field, to, dss_array_copy(&held, get_array(field, from)));
        else
            dss_item_copy(&held, member(field, to), member(field, from));
    }
}

static void free_record(const struct dss_type_info *type, void *value)
{
    for (size_t i = 0; i < type->record->field_count; i++) {
        const struct dss_field *field = &type->record->fields[i];
        struct dss_type_info held = field_type(field);
        if (field->is_array)
            dss_array_free(&held, get_array(field, value));
        else
            dss_item_free(&held, member(field, value));
    }
}

const struct dss_methods dss_record_methods = {
    pack_record, unpack_record, compare_records, print_record, copy_record, free_record,
};
