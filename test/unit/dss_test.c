/* Each type of dss, its packed bytes, and what is refused. */
#include <limits.h>
#include <math.h>

#include "opal/dss/registry.h"
#include "opal/dss/stats.h"
#include "test/unit/support.h"

struct sample {
    dss_type type;
    const void *value;
    const char *printed; /* a part of it */
    const char *packed;  /* in hexadecimal; NULL if too long to be worth reading */
};

static struct dss_proc_stats proc = {
    .command = "a.out",
    .threads = (struct dss_thread_stats[]){{.tid = 7}, {.tid = 8, .name = "worker"}},
    .thread_count = 2,
};

static const struct dss_node_stats node = {
    .disks = &(struct dss_disk_stats){.name = "sda"},
    .disk_count = 1,
    .interfaces = &(struct dss_interface_stats){.name = "eth0"},
    .interface_count = 1,
    .ports = &(struct dss_port_stats){.errors = &(struct dss_counter){"link_downed", 3},
                                      .error_count = 1},
    .port_count = 1,
    .procs = &proc,
    .proc_count = 1,
};

static const struct sample samples[] = {
    {DSS_BYTE, &(uint8_t){0xfe}, "254", "fe"},
    {DSS_BOOL, &(bool){true}, "true", "01"},
    {DSS_STRING, &(char *){"a\"\n\xff"}, "\"a\\\"\\x0a\\xff\"", "0000000561220aff"},
    {DSS_SIZE, &(size_t){0x01020304}, "16909060", "0000000001020304"},
    {DSS_PID, &(pid_t){-1}, "-1", "ffffffffffffffff"},
    {DSS_INT, &(int){INT_MIN}, "-2147483648", "ffffffff80000000"},
    {DSS_INT8, &(int8_t){-128}, "-128", "80"},
    {DSS_INT16, &(int16_t){-2}, "-2", "fffe"},
    {DSS_INT32, &(int32_t){-2}, "-2", "fffffffe"},
    {DSS_INT64, &(int64_t){INT64_MIN}, "-9223372036854775808", "8000000000000000"},
    {DSS_UINT, &(unsigned){UINT_MAX}, "4294967295", "00000000ffffffff"},
    {DSS_UINT8, &(uint8_t){200}, "200", "c8"},
    {DSS_UINT16, &(uint16_t){0x0102}, "258", "0102"},
    {DSS_UINT32, &(uint32_t){0x01020304}, "16909060", "01020304"},
    {DSS_UINT64, &(uint64_t){0xf102030405060708}, "17366446428893087496", "f102030405060708"},
    {DSS_FLOAT, &(float){1.5F}, "1.5", "3fc00000"},
    {DSS_DOUBLE, &(double){-0.1}, "-0.1", "bfb999999999999a"},
    {DSS_TIMEVAL, &(struct timeval){1, 2}, "tv_usec = 2", "00000000000000010000000000000002"},
    {DSS_TIME, &(time_t){256}, "256", "0000000000000100"},
    {DSS_BYTES, &(struct dss_bytes){(uint8_t[]){0, 9}, 2}, "<2 bytes: 0009>", "000000020009"},
    {DSS_DATA_TYPE, &(dss_type){DSS_STRING}, "3", "0003"},
    {DSS_BUFFER,
     &(struct dss_buffer){.data = (uint8_t[]){0, DSS_BOOL, 1}, .size = 3, .described = true},
     "{bool: true}", "0100000003000201"},
    {DSS_PROC_NAME, &(struct dss_proc_name){1, 2}, "job = 1, rank = 2", "0000000100000002"},
    {DSS_JOB_ID, &(uint32_t){5}, "5", "00000005"},
    {DSS_RANK, &(uint32_t){UINT32_MAX}, "4294967295", "ffffffff"},
    {DSS_STATUS, &(int32_t){-27}, "-27", "ffffffe5"},
    {DSS_PROC_STATE, &(uint8_t){4}, "4", "04"},
    {DSS_PROC_INFO, &(struct dss_proc_info){{1, 2}, "n", "x", 3, 4, 5},
     "host = \"n\", executable = \"x\", pid = 3, exit_status = 4, state = 5", NULL},
    {DSS_VALUE, &(struct dss_value){DSS_INT8, &(int8_t){-1}}, "int8: -1", "0007ff"},
    {DSS_KEYED_VALUE, &(struct dss_keyed_value){"k", {DSS_STRING, &(char *){""}}},
     "key = \"k\", value = string: \"\"", "000000026b000300000001"},
    {DSS_PERSISTENCE, &(uint8_t){1}, "1", "01"},
    {DSS_SCOPE, &(uint8_t){2}, "2", "02"},
    {DSS_RANGE, &(uint8_t){3}, "3", "03"},
    {DSS_INFO_DIRECTIVES, &(uint32_t){0x10001}, "65537", "00010001"},
    {DSS_ENV_DIRECTIVE, &(struct dss_env_directive){"P", NULL, ':'}, "value = null",
     "0000000250000000003a"},
    {DSS_PROC_STATS, &proc, "tid = 8, name = \"worker\"", NULL},
    {DSS_NODE_STATS, &node, "name = \"link_downed\", value = 3", NULL},
};

struct point {
    int16_t x;
    char **labels;
    size_t label_count;
};

static const struct dss_record point_record =
    DSS_RECORD(struct point, DSS_FIELD(struct point, x, DSS_INT16),
               DSS_ARRAY(struct point, labels, label_count, DSS_STRING));

static const struct point point = {7, (char *[]){"a", NULL}, 2};

static void assert_packed(const struct dss_buffer *buffer, const char *expected)
{
    char hex[256] = "";
    assert_true(2 * buffer->size < sizeof hex);
    for (size_t i = 0; i < buffer->size; i++)
        snprintf(hex + 2 * i, 3, "%02x", buffer->data[i]);
    assert_string_equal(hex, expected);
}

static void assert_buffer_prints(const struct dss_buffer *buffer, const char *part)
{
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    dss_print_buffer(out, buffer);
    fclose(out);
    assert_contains(text, part);
    free(text);
}

static void assert_refused(struct dss_buffer buffer, dss_type type, const char *reason)
{
    struct error err;
    void *value = xmalloc(dss_find_type(type)->size);
    assert_false(dss_unpack(&buffer, type, value, &err));
    assert_contains(err.text, reason);
    assert_int_equal(buffer.cursor, 0);
    free(value);
}

#define COMPACT(bytes) dss_view(bytes, sizeof(bytes) - 1, false)

static void test_every_builtin_type_has_a_sample(void **state)
{
    for (size_t i = 0; i < ARRAY_LEN(samples); i++)
        assert_int_equal(dss_find_type((dss_type)(i + 1))->id, samples[i].type);
    assert_null(dss_find_type(ARRAY_LEN(samples) + 1));
    assert_null(dss_find_type(0));
}

static void check_round_trip(const struct sample *sample, bool described)
{
    struct dss_buffer buffer = {.described = described};
    void *value = xmalloc(dss_find_type(sample->type)->size);
    dss_pack(&buffer, sample->type, sample->value);
    if (described)
        assert_buffer_prints(&buffer, sample->printed);
    else if (sample->packed)
        assert_packed(&buffer, sample->packed);
    assert_true(dss_unpack(&buffer, sample->type, value, NULL));
    assert_int_equal(buffer.cursor, buffer.size);
    dss_buffer_clear(&buffer);
    assert_int_equal(dss_compare(sample->type, value, sample->value), 0);
    dss_free(sample->type, value);
    assert_int_not_equal(dss_compare(sample->type, value, sample->value), 0);
    free(value);
}

static void test_each_type_packs_big_endian_and_comes_back(void **state)
{
    for (size_t i = 0; i < ARRAY_LEN(samples); i++) {
        check_round_trip(&samples[i], false);
        check_round_trip(&samples[i], true);
    }
}

static void check_array_round_trip(const struct sample *sample, size_t count, bool described)
{
    size_t size = dss_find_type(sample->type)->size, unpacked_count;
    char *items = xcalloc(count + 1, size), *unpacked;
    for (size_t i = 0; i < count; i += 2)
        dss_copy(sample->type, items + i * size, sample->value);
    struct dss_buffer buffer = {.described = described};
    dss_pack_array(&buffer, sample->type, count ? items : NULL, count);
    assert_true(dss_unpack_array(&buffer, sample->type, &unpacked, &unpacked_count, NULL));
    assert_int_equal(unpacked_count, count);
    for (size_t i = 0; i < count; i++)
        assert_int_equal(dss_compare(sample->type, items + i * size, unpacked + i * size), 0);
    assert_memory_equal(unpacked + count * size, items + count * size, size);
    dss_free_array(sample->type, items, count);
    dss_free_array(sample->type, unpacked, count);
    dss_buffer_clear(&buffer);
}

static void test_each_type_comes_back_as_an_array_with_a_zeroed_end(void **state)
{
    for (size_t i = 0; i < ARRAY_LEN(samples); i++) {
        for (size_t count = 0; count < 10; count++) {
            check_array_round_trip(&samples[i], count, false);
            check_array_round_trip(&samples[i], count, true);
        }
    }
}

static void test_arrays_and_records_have_the_documented_form(void **state)
{
    struct dss_buffer buffer = {.described = true};
    dss_pack_array(&buffer, DSS_UINT16, (uint16_t[]){0x0102, 0x0304}, 2);
    assert_packed(&buffer, "800d0000000201020304");
    dss_buffer_clear(&buffer);

    const struct dss_record record = {"p", sizeof point, point_record.fields, 1};
    dss_pack_record(&buffer, &record, &point);
    assert_packed(&buffer, "7fff000000027000000001000000027800080007");
    dss_buffer_clear(&buffer);

    buffer.described = false;
    dss_pack_record(&buffer, &point_record, &point);
    assert_packed(&buffer, "000700000002000000026100000000");
    dss_buffer_clear(&buffer);
}

static void test_values_are_ordered_by_their_meaning(void **state)
{
    assert_true(dss_compare(DSS_INT16, &(int16_t){-1}, &(int16_t){1}) < 0);
    assert_true(dss_compare(DSS_UINT64, &(uint64_t){UINT64_MAX}, &(uint64_t){1}) > 0);
    assert_true(dss_compare(DSS_STRING, &(char *){NULL}, &(char *){""}) < 0);
    assert_true(dss_compare(DSS_DOUBLE, &(double){NAN}, &(double){INFINITY}) > 0);
    assert_int_equal(dss_compare(DSS_DOUBLE, &(double){NAN}, &(double){NAN}), 0);
    assert_true(dss_compare_record(&point_record, &(struct point){7, point.labels, 1}, &point) < 0);
}

static void test_packing_into_a_view_leaves_the_borrowed_bytes_alone(void **state)
{
    struct dss_buffer buffer = COMPACT("\x01\x02");
    dss_pack(&buffer, DSS_BYTE, &(uint8_t){3});
    assert_packed(&buffer, "010203");
    dss_buffer_clear(&buffer);
}

static void test_small_fields_after_a_large_one_do_not_move_it(void **state)
{
    struct dss_bytes bytes = {xcalloc(256, 1024), 256 * 1024};
    struct dss_buffer buffer = {0};
    dss_pack(&buffer, DSS_BYTES, &bytes);
    size_t capacity = buffer.capacity;
    dss_pack(&buffer, DSS_NODE_STATS, &node);
    assert_int_equal(buffer.capacity, capacity);
    dss_buffer_clear(&buffer);
    dss_free(DSS_BYTES, &bytes);
}

static void test_a_wrong_type_is_named_with_the_expected_one(void **state)
{
    struct dss_buffer buffer = {.described = true};
    dss_pack(&buffer, DSS_RANK, &(uint32_t){1});
    assert_refused(buffer, DSS_JOB_ID, "expected job id but found rank");
    dss_buffer_clear(&buffer);
    dss_pack_array(&buffer, DSS_RANK, NULL, 0);
    assert_refused(buffer, DSS_RANK, "expected rank but found rank array");
    dss_buffer_clear(&buffer);
}

static void test_a_wrong_record_or_field_is_named(void **state)
{
    const struct dss_field x = DSS_FIELD(struct point, x, DSS_UINT16);
    const struct dss_field y = {.name = "y", .type = DSS_INT16};
    const struct {
        struct dss_record record;
        const char *message;
    } cases[] = {
        {{"struct line", sizeof point, &x, 1}, "expected struct line but found struct point"},
        {{"struct point", sizeof point, &x, 1}, "expected 1 fields in struct point but found 2"},
        {{"struct point", sizeof point, (struct dss_field[]){y, x}, 2}, "expected y but found x"},
        {{"struct point", sizeof point, (struct dss_field[]){x, y}, 2},
         "expected uint16 but found int16, in x of struct point"},
    };
    struct dss_buffer buffer = {.described = true};
    dss_pack_record(&buffer, &point_record, &point);
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        struct point unpacked;
        struct error err;
        assert_false(dss_unpack_record(&buffer, &cases[i].record, &unpacked, &err));
        assert_contains(err.text, cases[i].message);
    }
    dss_buffer_clear(&buffer);
}

static void test_impossible_values_are_refused(void **state)
{
    assert_refused(COMPACT("\2"), DSS_BOOL, "2 is out of range for bool");
    assert_refused(COMPACT("\0\0\0\0\x80\0\0\0"), DSS_INT, "2147483648 is out of range for int");
    assert_refused(COMPACT("\xff\xff\xff\xff\0\0\0\0"), DSS_PID, "-4294967296 is out of range");
    assert_refused(COMPACT("\0\0\0\1\0\0\0\0"), DSS_UINT, "4294967296 is out of range for uint");
    assert_refused(COMPACT("\0\0\0\4x\0y"), DSS_STRING, "NUL");
    assert_refused(COMPACT("\xff\xff\xff\xffx"), DSS_STRING, "cut short");
    assert_refused(COMPACT("\xff\xff\xff\xffx"), DSS_BYTES, "cut short");
    assert_refused(COMPACT("\0\x7f"), DSS_VALUE, "data type 127 is not known");
}

struct giant {
    bool flag;
    char rest[1 << 20];
};

struct giants {
    struct giant *items;
    size_t count;
};

static const struct dss_record giant_record =
    DSS_RECORD(struct giant, DSS_FIELD(struct giant, flag, DSS_BOOL));
static const struct dss_record giants_record =
    DSS_RECORD(struct giants, DSS_NESTED_ARRAY(struct giants, items, count, giant_record));

static void test_a_count_alone_allocates_nothing_large(void **state)
{
    struct error err;
    uint64_t *numbers;
    size_t count;
    struct dss_buffer buffer = COMPACT("\xff\xff\xff\xffxxxxxxxx");
    assert_false(dss_unpack_array(&buffer, DSS_UINT64, &numbers, &count, &err));
    assert_contains(err.text, "4294967295 elements cannot fit in 8 bytes");
    assert_null(numbers);
    assert_int_equal(count, 0);

    /* Believing this count would take four terabytes. */
    size_t size = 4 << 20;
    struct dss_bytes junk = {memset(xmalloc(size), 2, size), size};
    struct giants giants;
    buffer = (struct dss_buffer){0};
    dss_pack(&buffer, DSS_BYTES, &junk);
    assert_false(dss_unpack_record(&buffer, &giants_record, &giants, &err));
    assert_contains(err.text, "2 is out of range for bool");
    dss_buffer_clear(&buffer);
    dss_free(DSS_BYTES, &junk);
}

static void test_endless_nesting_of_values_is_refused(void **state)
{
    struct dss_buffer buffer = {0};
    for (int i = 0; i < 200000; i++)
        dss_pack(&buffer, DSS_DATA_TYPE, &(dss_type){DSS_VALUE});
    assert_refused(buffer, DSS_VALUE, "nested more than 32 deep");
    buffer.described = true;
    assert_buffer_prints(&buffer, "<corrupt: values are nested more than 32 deep>");
    dss_buffer_clear(&buffer);
}

static void test_deeply_nested_buffers_are_printed_as_bytes(void **state)
{
    struct dss_buffer inner = {.described = true};
    for (int i = 0; i < 2 * DSS_MAX_DEPTH; i++) {
        struct dss_buffer outer = {.described = true};
        dss_pack(&outer, DSS_BUFFER, &inner);
        dss_buffer_clear(&inner);
        inner = outer;
    }
    assert_buffer_prints(&inner, "buffer: {buffer: {<224 bytes: 0016");
    dss_buffer_clear(&inner);
}

static void test_a_described_buffer_prints_without_its_layout(void **state)
{
    struct dss_buffer buffer = {.described = true};
    dss_pack_record(&buffer, &point_record, &point);
    dss_pack_array(&buffer, DSS_INT, (int[]){1, -2}, 2);
    dss_pack(&buffer, DSS_STRING, &(char *){"\033[2J\\"});
    assert_buffer_prints(&buffer, "record: struct point {x = 7, labels = [\"a\", null]}\n"
                                  "int array: [1, -2]\n"
                                  "string: \"\\x1b[2J\\\\\"\n");
    buffer.size--;
    assert_buffer_prints(&buffer, "[1, -2]\nstring: <corrupt: the buffer is cut short");
    dss_buffer_clear(&buffer);
}

static void test_printing_passes_over_a_type_that_is_not_registered(void **state)
{
    static const uint8_t bytes[] = {0, DSS_VALUE, 9, 0, 0, 0, 0, 1, 0xab, 0, DSS_BOOL, 0};
    struct dss_buffer buffer = dss_view(bytes, sizeof bytes, true);
    assert_buffer_prints(&buffer, "value: type 2304: <1 bytes: ab>\nbool: false\n");
}

static void test_a_plugin_adds_a_type_once(void **state)
{
    static const struct dss_type_info type = {
        DSS_FIRST_PLUGIN_TYPE, "point", sizeof(struct point), &dss_record_methods, &point_record,
    };
    assert_true(dss_register(&type, NULL));
    const struct sample sample = {type.id, &point, "point: struct point {x = 7", NULL};
    for (int described = 0; described < 2; described++) {
        check_round_trip(&sample, described);
        check_array_round_trip(&sample, 3, described);
    }

    struct dss_buffer buffer = {.described = true};
    dss_pack(&buffer, type.id, &point);
    buffer.data[sizeof(dss_type)] = 1;
    assert_refused(buffer, type.id, "but claims");
    dss_buffer_clear(&buffer);

    struct error err;
    assert_false(dss_register(&type, &err));
    assert_contains(err.text, "id 256 belongs to point");
}

static void test_a_bad_row_is_not_registered(void **state)
{
    static const struct dss_methods none;
    const struct {
        dss_type id;
        const struct dss_methods *methods;
        const char *message;
    } cases[] = {
        {DSS_STRING, &dss_record_methods, "belongs to string"},
        {0, &dss_record_methods, "reserved"},
        {DSS_LAST_PLUGIN_TYPE + 1, &dss_record_methods, "reserved"},
        {DSS_LAST_PLUGIN_TYPE, &none, "missing"},
    };
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        struct dss_type_info type = {cases[i].id, "t", sizeof point, cases[i].methods,
                                     &point_record};
        struct error err;
        assert_false(dss_register(&type, &err));
        assert_contains(err.text, cases[i].message);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_every_builtin_type_has_a_sample),
        cmocka_unit_test(test_each_type_packs_big_endian_and_comes_back),
        cmocka_unit_test(test_each_type_comes_back_as_an_array_with_a_zeroed_end),
        cmocka_unit_test(test_arrays_and_records_have_the_documented_form),
        cmocka_unit_test(test_values_are_ordered_by_their_meaning),
        cmocka_unit_test(test_packing_into_a_view_leaves_the_borrowed_bytes_alone),
        cmocka_unit_test(test_small_fields_after_a_large_one_do_not_move_it),
        cmocka_unit_test(test_a_wrong_type_is_named_with_the_expected_one),
        cmocka_unit_test(test_a_wrong_record_or_field_is_named),
        cmocka_unit_test(test_impossible_values_are_refused),
        cmocka_unit_test(test_a_count_alone_allocates_nothing_large),
        cmocka_unit_test(test_endless_nesting_of_values_is_refused),
        cmocka_unit_test(test_deeply_nested_buffers_are_printed_as_bytes),
        cmocka_unit_test(test_a_described_buffer_prints_without_its_layout),
        cmocka_unit_test(test_printing_passes_over_a_type_that_is_not_registered),
        cmocka_unit_test(test_a_plugin_adds_a_type_once),
        cmocka_unit_test(test_a_bad_row_is_not_registered),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
