#include "opal/util/log.h"
#include "test/unit/message_samples.h"
#include "test/unit/support.h"

/* clang-format off */
#define WHOLE(sample) {&(sample), sizeof(sample)}
static const struct pointee {
    const void *address;
    size_t size; /* 0: it is not looked into */
} pointees[] = {
    {one, 0}, {two, 0}, {three, 0}, {words, 0}, {words + 1, 0}, {ids, 0}, {bytes, 0}, {&host, 0},
    {&plan, 0}, WHOLE(app), WHOLE(block), WHOLE(kind), WHOLE(report), WHOLE(name), WHOLE(process),
    WHOLE(reading), WHOLE(answer), WHOLE(counter), WHOLE(census_node), WHOLE(census_job),
    WHOLE(share), WHOLE(segment), {NULL, 0}};
/* clang-format on */

/* Each word of a decoded message equals the sample's, or is a pointer in both. */
static void assert_no_field_is_lost(const void *decoded, const void *sample, size_t size)
{
    for (size_t at = 0; at < size; at += sizeof(void *)) {
        const void *ours, *theirs;
        const struct pointee *pointee = pointees;
        memcpy(&ours, (const char *)decoded + at, sizeof ours);
        memcpy(&theirs, (const char *)sample + at, sizeof theirs);
        while (pointee->address && pointee->address != theirs)
            pointee++;
        if (pointee->address ? !ours : theirs && ours != theirs)
            fail_msg("the field near byte %zu of %zu did not arrive", at, size);
        else if (ours && theirs)
            assert_no_field_is_lost(ours, theirs, pointee->size);
    }
}

/* The bytes lie in a block of their own, so that a sanitizer sees any read past them. */
static struct dss_bytes encode(struct envelope envelope, const void *body)
{
    log_set_verbose(envelope.described);
    struct frame *frame = message_encode(envelope, body);
    struct dss_bytes encoded;
    const uint8_t *data = frame_data(frame, &encoded.size);
    encoded.data = xmemdup(data, encoded.size);
    frame_release(frame);
    return encoded;
}

static void for_each_sample(void (*check)(uint8_t type, struct dss_bytes encoded))
{
    for (uint8_t type = 0; type < (uint8_t)MESSAGE_TYPES; type++) {
        for (int described = 0; described < 2; described++) {
            struct envelope envelope = {type, described, 11, 12};
            struct dss_bytes encoded = encode(envelope, &samples[type]);
            check(type, encoded);
            free(encoded.data);
        }
    }
}

static void assert_encodes_to(struct envelope envelope, const void *body, struct dss_bytes expected)
{
    struct dss_bytes again = encode(envelope, body);
    assert_int_equal(again.size, expected.size);
    assert_memory_equal(again.data, expected.data, again.size);
    free(again.data);
}

static void check_round_trip(uint8_t type, struct dss_bytes encoded)
{
    static const union message nothing;
    struct envelope envelope;
    union message message;
    memset(&message, 0, sizeof message);
    assert_memory_not_equal(&samples[type], &nothing, sizeof nothing);
    assert_true(message_decode(encoded.data, encoded.size, &envelope, &message, NULL));
    assert_true(envelope.type == type && envelope.from == 11 && envelope.to == 12);
    assert_no_field_is_lost(&message, &samples[type], sizeof message);
    assert_encodes_to(envelope, &message, encoded);
    message_free(type, &message);
}

static void every_message_arrives_whole(void **state)
{
    for_each_sample(check_round_trip);
}

static void check_other_lengths(uint8_t type, struct dss_bytes encoded)
{
    for (size_t size = 0; size <= encoded.size + 1; size += size + 1 == encoded.size ? 2 : 1) {
        struct envelope envelope;
        union message message;
        struct error err = {""};
        uint8_t *data = xcalloc(size, 1);
        memcpy(data, encoded.data, size < encoded.size ? size : encoded.size);
        assert_false(message_decode(data, size, &envelope, &message, &err));
        assert_string_not_equal(err.text, "");
        free(data);
    }
}

static void every_truncation_and_a_spare_byte_are_refused(void **state)
{
    for_each_sample(check_other_lengths);
}

static void check_corruptions(uint8_t type, struct dss_bytes encoded)
{
    unsigned seed = type;
    for (int round = 0; round < 500; round++) {
        struct dss_bytes damaged = {xmemdup(encoded.data, encoded.size), encoded.size};
        struct envelope envelope;
        union message message;
        struct error err = {""};
        for (unsigned hits = 1 + below(&seed, 3); hits > 0; hits--) {
            size_t at = below(&seed, damaged.size);
            damaged.data[at] = (uint8_t)below(&seed, 256);
        }
        if (message_decode(damaged.data, damaged.size, &envelope, &message, &err)) {
            assert_encodes_to(envelope, &message, damaged);
            message_free(envelope.type, &message);
        } else {
            assert_string_not_equal(err.text, "");
        }
        free(damaged.data);
    }
}

/* There is no checksum, so a changed value is simply another message. */
static void a_corrupt_frame_is_refused_or_is_exactly_another_message(void **state)
{
    for_each_sample(check_corruptions);
}

static void an_unknown_type_is_refused_at_the_envelope(void **state)
{
    struct envelope envelope = {.type = MSG_HELLO};
    struct dss_bytes encoded = encode(envelope, &samples[MSG_HELLO]);
    struct error err;
    encoded.data[0] = MESSAGE_TYPES;
    assert_false(message_open(encoded.data, encoded.size, &envelope, &err));
    assert_contains(err.text, "there is no message type");
    free(encoded.data);
}

static void a_null_is_refused_where_text_is_taken_for_granted(void **state)
{
    static char *holed[] = {one, NULL};
    static const union message broken[MESSAGE_TYPES] = {
        [MSG_START] = {.submit.settings = {holed, 2}}, [MSG_LAUNCH] = {.launch.name = NULL}};
    static const uint8_t types[] = {MSG_START, MSG_LAUNCH};
    for (size_t i = 0; i < ARRAY_LEN(types); i++) {
        struct envelope envelope = {.type = types[i]};
        struct dss_bytes encoded = encode(envelope, &broken[types[i]]);
        struct error err;
        assert_false(
            message_decode(encoded.data, encoded.size, &envelope, &(union message){0}, &err));
        assert_contains(err.text, "a text is missing");
        free(encoded.data);
    }
}

static void the_end_of_output_cannot_pass_output_but_a_signal_can(void **state)
{
    assert_int_equal(message_lane(MSG_OUTPUT), LINK_BULK);
    assert_int_equal(message_lane(MSG_OUTPUT_END), LINK_BULK);
    assert_int_equal(message_lane(MSG_SIGNAL), LINK_CONTROL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_message_arrives_whole),
        cmocka_unit_test(every_truncation_and_a_spare_byte_are_refused),
        cmocka_unit_test(a_corrupt_frame_is_refused_or_is_exactly_another_message),
        cmocka_unit_test(an_unknown_type_is_refused_at_the_envelope),
        cmocka_unit_test(a_null_is_refused_where_text_is_taken_for_granted),
        cmocka_unit_test(the_end_of_output_cannot_pass_output_but_a_signal_can),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
