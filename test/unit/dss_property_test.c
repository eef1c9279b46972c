/* Properties of dss on random records. The seeds are fixed, so a failure repeats. */
#include "opal/dss/registry.h"
#include "test/unit/support.h"

#define MAX_FIELDS 5
#define MAX_LAYOUTS 3
#define FILL_DEPTH 4

/* A record made at run time. Its nested records are earlier layouts of the same trial. */
struct layout {
    struct dss_record record;
    struct dss_field fields[MAX_FIELDS];
};

struct trial {
    struct layout layouts[MAX_LAYOUTS];
    const struct dss_record *record;
    void *value;
    void *scratch; /* room for one more value */
    struct dss_buffer buffer;
};

static unsigned generator;

static void *scramble(void *memory, size_t size)
{
    for (size_t i = 0; i < size; i++)
        ((uint8_t *)memory)[i] = (uint8_t)below(&generator, 256);
    return memory;
}

static dss_type random_type(void)
{
    return (dss_type)(1 + below(&generator, DSS_NODE_STATS));
}

static size_t element_size(const struct dss_field *field)
{
    return field->record ? field->record->size : dss_find_type(field->type)->size;
}

static void make_layout(struct layout *layouts, size_t index)
{
    struct layout *layout = &layouts[index];
    size_t count = 1 + below(&generator, MAX_FIELDS), size = 0, alignment = _Alignof(max_align_t);
    for (size_t i = 0; i < count; i++) {
        struct dss_field *field = &layout->fields[i];
        *field = (struct dss_field){"f", random_type(), .offset = size};
        field->record =
            index && below(&generator, 3) == 0 ? &layouts[below(&generator, index)].record : NULL;
        field->is_array = below(&generator, 3) == 0;
        field->count_offset = size + sizeof(void *);
        size += field->is_array ? sizeof(void *) + sizeof(size_t) : element_size(field);
        size = (size + alignment - 1) / alignment * alignment;
    }
    layout->record = (struct dss_record){"random", size, layout->fields, count};
}

static void fill(dss_type type, void *value, int depth);

static void fill_record(const struct dss_record *record, char *value, int depth)
{
    for (size_t i = 0; i < record->field_count; i++) {
        const struct dss_field *field = &record->fields[i];
        size_t count = 1, size = element_size(field);
        char *items = value + field->offset;
        if (field->is_array) {
            count = below(&generator, 3);
            items = xcalloc(count, size);
            memcpy(value + field->offset, &items, sizeof items);
            memcpy(value + field->count_offset, &count, sizeof count);
        }
        for (size_t j = 0; j < count; j++) {
            if (field->record)
                fill_record(field->record, items + j * size, depth);
            else
                fill(field->type, items + j * size, depth);
        }
    }
}

static struct dss_value random_value(int depth)
{
    if (depth == 0)
        return (struct dss_value){0};
    struct dss_value value = {random_type(), NULL};
    value.data = xcalloc(1, dss_find_type(value.type)->size);
    fill(value.type, value.data, depth - 1);
    return value;
}

static struct dss_buffer random_buffer(int depth)
{
    struct dss_buffer buffer = {.described = below(&generator, 2)};
    struct dss_value value = random_value(depth);
    dss_pack(&buffer, DSS_VALUE, &value);
    dss_free(DSS_VALUE, &value);
    return buffer;
}

static void fill(dss_type type, void *value, int depth)
{
    const struct dss_type_info *info = dss_find_type(type);
    size_t size = below(&generator, 8);
    if (info->record)
        fill_record(info->record, value, depth);
    else if (type == DSS_BOOL)
        *(bool *)value = below(&generator, 2);
    else if (type == DSS_STRING)
        *(char **)value = size ? scramble(xcalloc(size, 1), size - 1) : NULL;
    else if (type == DSS_BYTES)
        *(struct dss_bytes *)value = (struct dss_bytes){random_bytes(&generator, size), size};
    else if (type == DSS_VALUE)
        *(struct dss_value *)value = random_value(depth);
    else if (type == DSS_BUFFER)
        *(struct dss_buffer *)value = random_buffer(depth);
    else
        scramble(value, info->size);
}

/* Odd seeds give described buffers. */
static void for_each_trial(unsigned count, void (*check)(struct trial *trial))
{
    for (unsigned seed = 0; seed < count; seed++) {
        generator = seed;
        struct trial trial = {.buffer.described = seed % 2};
        for (size_t i = 0; i < MAX_LAYOUTS; i++)
            make_layout(trial.layouts, i);
        trial.record = &trial.layouts[MAX_LAYOUTS - 1].record;
        trial.value = xcalloc(1, trial.record->size);
        trial.scratch = random_bytes(&generator, trial.record->size);
        fill_record(trial.record, trial.value, FILL_DEPTH);
        dss_pack_record(&trial.buffer, trial.record, trial.value);
        check(&trial);
        dss_buffer_clear(&trial.buffer);
        dss_free_record(trial.record, trial.value);
        free(trial.value);
        free(trial.scratch);
    }
}

static char *buffer_text(const struct dss_buffer *buffer)
{
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    dss_print_buffer(out, buffer);
    fclose(out);
    return text;
}

static void assert_packs_as(const struct trial *trial, const void *data, size_t size)
{
    struct dss_buffer again = {.described = trial->buffer.described};
    dss_pack_record(&again, trial->record, trial->scratch);
    assert_int_equal(again.size, size);
    assert_memory_equal(again.data, data, size);
    dss_buffer_clear(&again);
}

static void check_round_trip(struct trial *trial)
{
    assert_true(dss_unpack_record(&trial->buffer, trial->record, trial->scratch, NULL));
    assert_int_equal(trial->buffer.cursor, trial->buffer.size);
    assert_int_equal(dss_compare_record(trial->record, trial->scratch, trial->value), 0);
    assert_packs_as(trial, trial->buffer.data, trial->buffer.size);
    dss_free_record(trial->record, trial->scratch);
}

static void test_a_record_comes_back_equal(void **state)
{
    for_each_trial(1000, check_round_trip);
}

static void check_copy(struct trial *trial)
{
    dss_copy_record(trial->record, trial->scratch, trial->value);
    dss_free_record(trial->record, trial->value);
    assert_packs_as(trial, trial->buffer.data, trial->buffer.size);
    dss_free_record(trial->record, trial->scratch);
}

static void test_a_copy_outlives_its_source(void **state)
{
    for_each_trial(500, check_copy);
}

static void check_printing(struct trial *trial)
{
    if (!trial->buffer.described)
        return;
    char *expected, *described = buffer_text(&trial->buffer);
    size_t size;
    FILE *out = open_memstream(&expected, &size);
    fputs("record: ", out);
    dss_print_record(out, trial->record, trial->value);
    fputc('\n', out);
    fclose(out);
    assert_string_equal(described, expected);
    free(described);
    free(expected);
}

static void test_a_described_buffer_prints_as_its_record_does(void **state)
{
    for_each_trial(500, check_printing);
}

static void assert_undone(const struct trial *trial, const struct dss_buffer *view)
{
    void *zeros = xcalloc(1, trial->record->size);
    assert_int_equal(memcmp(trial->scratch, zeros, trial->record->size), 0);
    assert_int_equal(view->cursor, 0);
    assert_int_equal(view->depth, 0);
    free(zeros);
}

/* Each prefix has an allocation of its own, so that a sanitizer sees a read past its end. */
static void check_truncations(struct trial *trial)
{
    for (size_t size = 0; size < trial->buffer.size; size++) {
        void *prefix = xmemdup(trial->buffer.data, size);
        struct dss_buffer view = dss_view(prefix, size, trial->buffer.described);
        assert_false(dss_unpack_record(&view, trial->record, trial->scratch, NULL));
        assert_undone(trial, &view);
        free(prefix);
    }
}

static void test_every_truncation_is_refused(void **state)
{
    for_each_trial(100, check_truncations);
}

static void assert_prints_only_plain_text(const struct dss_buffer *buffer)
{
    char *text = buffer_text(buffer);
    for (const char *at = text; *at; at++)
        assert_true(*at == '\n' || (*at >= ' ' && *at <= '~'));
    free(text);
}

/* A value has one packed form, so whatever is accepted must pack to the bytes it came from. */
static void check_corruptions(struct trial *trial)
{
    size_t size = trial->buffer.size;
    for (int round = 0; round < 40; round++) {
        uint8_t *data = xmemdup(trial->buffer.data, size);
        for (size_t hits = 1 + below(&generator, 3); hits > 0; hits--) {
            size_t at = below(&generator, size);
            data[at] = (uint8_t)below(&generator, round % 2 ? 256 : DSS_NODE_STATS + 1);
        }
        struct dss_buffer view = dss_view(data, size, trial->buffer.described);
        struct error err = {""};
        assert_prints_only_plain_text(&view);
        if (dss_unpack_record(&view, trial->record, trial->scratch, &err)) {
            assert_packs_as(trial, data, view.cursor);
            dss_free_record(trial->record, trial->scratch);
        } else {
            assert_string_not_equal(err.text, "");
            assert_undone(trial, &view);
        }
        free(data);
    }
}

static void test_a_corrupt_buffer_is_refused_or_read_faithfully(void **state)
{
    for_each_trial(300, check_corruptions);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_record_comes_back_equal),
        cmocka_unit_test(test_a_copy_outlives_its_source),
        cmocka_unit_test(test_a_described_buffer_prints_as_its_record_does),
        cmocka_unit_test(test_every_truncation_is_refused),
        cmocka_unit_test(test_a_corrupt_buffer_is_refused_or_read_faithfully),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
