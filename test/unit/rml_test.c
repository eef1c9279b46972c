#include "orted/rml/compress.h"
#include "orted/rml/requests.h"
#include "orted/rml/tree.h"
#include "test/unit/support.h"

static struct shape random_shape(unsigned *seed)
{
    const uint32_t fanouts[] = {1, 2, 3, 7, 64, UINT32_MAX};
    uint32_t count = 1 + below(seed, 200);
    return (struct shape){count, fanouts[below(seed, ARRAY_LEN(fanouts))]};
}

static void every_daemon_but_the_root_is_the_child_of_one_earlier_daemon(void **state)
{
    unsigned seed = 8;
    for (int round = 0; round < 500; round++) {
        struct shape shape = random_shape(&seed);
        uint32_t next = 1;
        for (uint32_t daemon = 0; daemon < shape.count; daemon++) {
            struct daemon_range children = shape_children(shape, daemon);
            assert_true(next > daemon);
            for (; range_has(children, next); next++)
                assert_int_equal(shape_parent(shape, next), daemon);
            assert_int_equal(next, children.first + children.count);
            assert_true(children.count == shape.fanout ||
                        (children.count < shape.fanout && next == shape.count));
        }
        assert_int_equal(next, shape.count);
    }
}

static void hops_follow_the_tree_and_go_up_only_to_leave_a_subtree(void **state)
{
    unsigned seed = 9;
    for (int round = 0; round < 3000; round++) {
        struct shape shape = random_shape(&seed);
        uint32_t at = below(&seed, shape.count), to = below(&seed, shape.count);
        for (uint32_t hops = 0; at != to; hops++) {
            uint32_t hop = shape_next_hop(shape, at, to), ancestor = to;
            while (ancestor != at && ancestor != ROOT_DAEMON)
                ancestor = shape_parent(shape, ancestor);
            assert_int_equal(shape_is_within(shape, to, at), ancestor == at);
            assert_true(ancestor == at ? range_has(shape_children(shape, at), hop)
                                       : hop == shape_parent(shape, at));
            assert_true(hops < shape.count);
            at = hop;
        }
        assert_int_equal(shape_next_hop(shape, to, to), to);
        assert_true(shape_is_within(shape, to, to));
    }
}

static const struct shape binary = {15, 2};
static struct dss_bytes the_answer;
static struct requests table;

struct outcome {
    uint32_t id, daemon;
    unsigned calls;
    enum request_end end;
    struct outcome *cancels; /* another request, which this one's callback ends */
};

static void on_end(void *arg, enum request_end end, void *answer)
{
    struct outcome *outcome = arg;
    assert_ptr_equal(answer, end == REQUEST_ANSWERED ? &the_answer : NULL);
    outcome->calls++;
    outcome->end = end;
    if (outcome->cancels)
        requests_end(&table, outcome->cancels->id, REQUEST_NOT_FOUND, NULL);
}

static void ask(struct outcome *outcome, uint32_t daemon, double timeout)
{
    *outcome = (struct outcome){.daemon = daemon};
    outcome->id = requests_add(&table, daemon, timeout, on_end, outcome);
}

static void a_request_ends_once_by_whatever_comes_first(void **state)
{
    struct outcome outcomes[200];
    enum request_end expected[ARRAY_LEN(outcomes)];
    unsigned seed = 10;
    for (size_t i = 0; i < ARRAY_LEN(outcomes); i++) {
        bool has_deadline = below(&seed, 2);
        ask(&outcomes[i], below(&seed, binary.count), has_deadline ? 0.001 : 0);
        expected[i] = has_deadline ? REQUEST_TIMED_OUT : REQUEST_NOT_FOUND;
        if (shape_is_within(binary, outcomes[i].daemon, 1))
            expected[i] = REQUEST_UNREACHABLE;
        if (below(&seed, 4) == 0) {
            expected[i] = REQUEST_ANSWERED;
            requests_end(&table, outcomes[i].id, REQUEST_ANSWERED, &the_answer);
        }
    }
    requests_fail_subtree(&table, binary, 1);
    run_loop_for(0.02);
    for (size_t i = 0; i < ARRAY_LEN(outcomes); i++) {
        requests_end(&table, outcomes[i].id, REQUEST_NOT_FOUND, &the_answer);
        assert_int_equal(outcomes[i].calls, 1);
        assert_int_equal(outcomes[i].end, expected[i]);
    }
    assert_null(table.open);
}

static void a_callback_may_end_other_requests_while_a_subtree_fails(void **state)
{
    struct outcome first, second, third;
    ask(&first, 1, 0);
    ask(&second, 3, 0);
    ask(&third, 4, 0);
    first.cancels = &second;
    requests_fail_subtree(&table, binary, 1);
    assert_true(first.calls == 1 && second.calls == 1 && third.calls == 1);
    assert_int_equal(second.end, REQUEST_NOT_FOUND);
    assert_int_equal(third.end, REQUEST_UNREACHABLE);
}

enum { LARGE = 100000 };

/* The caller frees it. */
static uint8_t *repetitive_bytes(void)
{
    uint8_t *data = xmalloc(LARGE);
    for (size_t i = 0; i < LARGE; i++)
        data[i] = (uint8_t)(i % 251 + i / 5000);
    return data;
}

static struct msg_compressed deflated(const uint8_t *data)
{
    struct envelope envelope = {.type = MSG_RELEASE, .from = 3, .to = 4};
    struct frame *frame = compress_if_faster(frame_create(data, LARGE), envelope, 100);
    union message message;
    size_t size;
    const uint8_t *encoded = frame_data(frame, &size);
    assert_true(size < LARGE / 2);
    assert_true(message_decode(encoded, size, &envelope, &message, NULL));
    assert_true(envelope.type == MSG_COMPRESSED && envelope.from == 3 && envelope.to == 4);
    frame_release(frame);
    return message.compressed;
}

static void even_the_most_compressible_frame_is_restored(void **state)
{
    uint8_t *inputs[] = {repetitive_bytes(), xcalloc(LARGE, 1)};
    for (size_t i = 0; i < ARRAY_LEN(inputs); i++) {
        struct msg_compressed message = deflated(inputs[i]);
        uint8_t *restored = compress_restore(&message);
        assert_true(restored && message.size == LARGE);
        assert_memory_equal(restored, inputs[i], LARGE);
        message_free(MSG_COMPRESSED, &message);
        free(restored);
        free(inputs[i]);
    }
}

static void assert_left_alone(uint8_t *data, size_t size, uint32_t receivers)
{
    struct frame *frame = frame_create(data, size);
    assert_ptr_equal(compress_if_faster(frame, (struct envelope){0}, receivers), frame);
    frame_release(frame);
    free(data);
}

static void a_frame_is_left_alone_where_deflating_does_not_pay(void **state)
{
    unsigned seed = 11;
    assert_left_alone(repetitive_bytes(), 1000, 100);
    assert_left_alone(repetitive_bytes(), LARGE, 1);
    assert_left_alone(random_bytes(&seed, LARGE), LARGE, 100);
}

static void damaged_data_never_restores_to_other_bytes(void **state)
{
    const uint32_t wrong_sizes[] = {0, LARGE - 1, LARGE + 1, LINK_MAX_FRAME, UINT32_MAX};
    uint8_t *data = repetitive_bytes();
    struct msg_compressed message = deflated(data);
    unsigned seed = 12;
    for (size_t i = 0; i < ARRAY_LEN(wrong_sizes); i++)
        assert_null(compress_restore(&(struct msg_compressed){wrong_sizes[i], message.data}));
    for (int round = 0; round < 200; round++) {
        size_t at = below(&seed, message.data.size);
        uint8_t bit = (uint8_t)(1 << below(&seed, 8));
        assert_null(compress_restore(&(struct msg_compressed){LARGE, {message.data.data, at}}));
        message.data.data[at] ^= bit;
        uint8_t *restored = compress_restore(&message);
        assert_true(!restored || memcmp(restored, data, LARGE) == 0);
        message.data.data[at] ^= bit;
        free(restored);
    }
    message_free(MSG_COMPRESSED, &message);
    free(data);
}

static void note_failure(void *arg, const struct envelope *envelope, union message *message)
{
    assert_int_equal(envelope->type, MSG_FAILED);
    assert_non_null(strstr(message->status.text, "passes the limit of 1 GiB"));
    *(uint32_t *)arg = message->status.job;
}

static void data_that_no_frame_can_hold_fails_its_job(void **state)
{
    static const struct tree_handlers handlers = {.on_message = note_failure};
    uint32_t failed_job = 0;
    struct tree *tree = tree_create(binary, ROOT_DAEMON, &handlers, &failed_job);
    assert_true(tree_can_carry(tree, 6, LINK_MAX_FRAME));
    assert_int_equal(failed_job, 0);
    assert_false(tree_can_carry(tree, 7, LINK_MAX_FRAME + 1));
    assert_int_equal(failed_job, 7);
    tree_destroy(tree);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_daemon_but_the_root_is_the_child_of_one_earlier_daemon),
        cmocka_unit_test(hops_follow_the_tree_and_go_up_only_to_leave_a_subtree),
        cmocka_unit_test(a_request_ends_once_by_whatever_comes_first),
        cmocka_unit_test(a_callback_may_end_other_requests_while_a_subtree_fails),
        cmocka_unit_test(even_the_most_compressible_frame_is_restored),
        cmocka_unit_test(a_frame_is_left_alone_where_deflating_does_not_pay),
        cmocka_unit_test(damaged_data_never_restores_to_other_bytes),
        cmocka_unit_test(data_that_no_frame_can_hold_fails_its_job),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
