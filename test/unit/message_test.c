#include "opal/util/log.h"
#include "orted/proto/message.h"
#include "test/unit/support.h"

/* A sample of each message, in which no field is zero, so that one left out of a table shows. */
static char one[] = "one", two[] = "two", three[] = "three";
static char *words[] = {one, two, three};
static uint32_t ids[] = {3, 5, 8};
static uint8_t bytes[] = {0, 255, '\n', 7};
static struct app app = {{words, 3},  {words + 1, 2}, one, 4, .inherited = {words, 1},
                         .pset = two, .preloaded = 1};
static struct map_block block = {1, 2, 3, 4};
static struct host host = {.name = one, .user = two, .port = 2222};
static struct dss_proc_stats process = {.pid = 7, .command = one};
static struct rank_reading reading = {{.pid = 1}, one, two, 1,        2, 3,    4.5,  6,
                                      7.5,        8,   9,   &process, 1, true, three};
static struct share share = {one, two, 3, 4, true};
static struct segment_listing segment = {1, 2, one, two, 3, 4, true};
static struct query_answer answer = {one, true};
static struct orted_counter counter = {one, two, three, 4, 5, true};
static struct census_node census_node = {
    one, 4, 3, true, true, true, {{.load1 = 1}, &counter, 1, 2, 3}, &answer, 1, &segment, 1};
static struct census_job census_job = {1, 2, 3, true, 4.5, {words, 2}, one, &reading, 1};
static struct job_plan plan = {.id = 1, .name = one};
static struct node_kind kind = {UINT64_MAX - 1, one, ids, 3};
static struct name name = {one, two, {bytes, sizeof bytes}, three, 4};
static struct rank_report report = {
    1, 2, RANK_EXITED, WIREUP_JOINED, 3, -5, 6.5, one, two, {1.5, 2, 3, 4, 5.5, 6, 7}, true};

/* clang-format off */
#define DATA {bytes, sizeof bytes}
#define SPEC {.apps = &app, .app_count = 1, .env = {words, 2}, .folder = two, .umask = 022, \
              .terminal_group = 9, .number = 4, .parent = one, .parent_rank = 2, .keys = {words, 1}, \
              .oversubscribe = true, .stdin_rank = STDIN_ALL, \
              .tag_output = true, .timestamp_output = true, .output_folder = three, \
              .tag_pattern = one, .stdout_pattern = two, .stderr_pattern = three, \
              .hides_stdout = true, .hides_stderr = true, .merges_stderr = true, \
              .timeout = 1.5, .grace = 2.5, .keep_going = true, .tolerates_faults = true, \
              .stops_on_exec = true, .stops_in_init = true, .is_accounted = true, \
              .shares = &share, .share_count = 1, .shm_quota = 5, \
              .traces_stacks = true, .limits = {255, {1, 2, 3, 4, 5, 6, 7, 8}}}
#define SIGNAL {.signal = {1, 15, true, true}}
#define STATUS {.status = {1, -2, one}}
#define CONTACT {.contact = {1, {words, 2}}}
#define CREDIT {.credit = {1, 2, CREDIT_CLOSED}}
#define COLLECTIVE {.collective = {1, 2, ids, 3, true, DATA, one}}
#define NAMES {.names = {1, 2, 3, 4, 5, 6, 7, 8, 9.5, &name, 1}}
#define MODEX {.modex = {1, 2, 3, -4, DATA, 5}}

static const union message samples[MESSAGE_TYPES] = {
    [MSG_SUBMIT] = {.submit = {{words, 1}, SPEC}},
    [MSG_INTERRUPT] = SIGNAL,
    [MSG_STDIN_WANTED] = STATUS,
    [MSG_PROGRESS] = STATUS,
    [MSG_DONE] = STATUS,
    [MSG_START_FROM_ROOT] = STATUS,
    [MSG_NOTE] = STATUS,
    [MSG_START] = {.submit = {{words, 1}, SPEC}},
    [MSG_STOP] = STATUS,
    [MSG_KILL] = SIGNAL,
    [MSG_ASK] = {.ask = {{1, 2, 3, {words, 2}}, one, two, true, true, 4.5}},
    [MSG_CENSUS] = {.census = {1, one, 2.5, &census_node, 1, &census_job, 1}},
    [MSG_BOOT] = {.boot = {{words, 1}, one, two, DATA, {1, {words, 2}}}},
    [MSG_HELLO] = {.hello = {one}},
    [MSG_REDIRECT] = CONTACT,
    [MSG_WELCOME] = {.welcome = {1, 2, true, &host, 1}},
    [MSG_LISTENING] = CONTACT,
    [MSG_READY] = {.ready = {1, &kind, 1}},
    [MSG_WAITING] = {.waiting = {ids, 3}},
    [MSG_LOST] = {.lost = {1, one, true, true}},
    [MSG_STEP_SIGNAL] = SIGNAL,
    [MSG_COMPRESSED] = {.compressed = {1, DATA}},
    [MSG_LAUNCH] = {.launch = {.id = 1, .name = one, .spec = SPEC, .map = {ids, 3, &block, 1},
                               .universe_size = 2, .stdio = {true, true, true, true},
                               .busy_cpus = {words, 1}, .busy_gpus = {words, 2},
                               .nodes_share_host = true,
                               .has_fabric = true, .shares_topology = true, .yield_is_chosen = true,
                               .cpu_lists = {words, 3}, .topology = two,
                               .hints = {words, 1}, .folder_variables = {words, 2}}},
    [MSG_SIGNAL] = SIGNAL,
    [MSG_PROBE] = {.probe = {1, 2, 3, {words, 2}}},
    [MSG_READINGS] = {.readings = {1, &reading, 1, {.host = one}, &answer, 1, &segment, 1}},
    [MSG_WATCH] = STATUS,
    [MSG_RESUME] = STATUS,
    [MSG_FREE] = STATUS,
    [MSG_REPORTS] = {.reports = {1, &report, 1}},
    [MSG_FAILED] = STATUS,
    [MSG_OUTPUT] = {.output = {1, 2, 1, true, true, true, DATA}},
    [MSG_OUTPUT_END] = CREDIT,
    [MSG_OUTPUT_CREDIT] = CREDIT,
    [MSG_STDIN] = {.input = {1, DATA}},
    [MSG_STDIN_TAKEN] = CREDIT,
    [MSG_SHARE] = {.input = {1, DATA}},
    [MSG_SHARE_TAKEN] = CREDIT,
    [MSG_CONTRIBUTION] = COLLECTIVE,
    [MSG_RELEASE] = COLLECTIVE,
    [MSG_SPAWN] = {.spawn = {1, 2, 3, SPEC}},
    [MSG_MEET] = {.meet = {1, 2, MEET_CONNECT, {words, 3}, ids, 3, 4.5, DATA}},
    [MSG_KIN_ANSWER] = {.kin_answer = {1, 2, 3, one, DATA, &plan, 1}},
    [MSG_MODEX_REQUEST] = MODEX,
    [MSG_MODEX_REPLY] = MODEX,
    [MSG_EVENT] = {.event = {1, -2, 3, DATA}},
    [MSG_DEATHS] = {.deaths = {1, ids, 3}},
    [MSG_CONTROL] = {.control = {1, 2, ids, 3}},
    [MSG_NAME_REQUEST] = NAMES,
    [MSG_NAME_REPLY] = NAMES,
};
/* clang-format on */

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
        else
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
        cmocka_unit_test(the_end_of_output_cannot_pass_output_but_a_signal_can),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
