#include <fnmatch.h>

#include "orted/iof/flow.h"
#include "orted/iof/labels.h"
#include "test/unit/support.h"

static struct flow *flow;
static struct bytebuf merged;
static unsigned ends;

static void on_put(void *arg, const struct msg_output *piece)
{
    bytebuf_add(&merged, piece->data.data, piece->data.size);
}

static void on_end(void *arg)
{
    ends++;
}

static int create_flow(void **state)
{
    static const struct flow_sink sink = {on_put, on_end};
    flow = flow_create(&sink, NULL);
    ends = 0;
    return 0;
}

static int destroy_flow(void **state)
{
    flow_destroy(flow);
    bytebuf_clear(&merged);
    return 0;
}

#define flow_test(test) cmocka_unit_test_setup_teardown(test, create_flow, destroy_flow)

/* A rank whose text passes when it is its turn. */
struct writer {
    struct flow_input input;
    struct bytebuf pending;
    bool is_last;
};

static void flush(void *arg)
{
    struct writer *writer = arg;
    if (!flow_take_turn(flow, &writer->input))
        return;
    struct msg_output piece = {.is_last = writer->is_last,
                               .data = {writer->pending.data, writer->pending.size}};
    flow_put(flow, &writer->input, &piece);
    bytebuf_clear(&writer->pending);
}

static void add_writers(struct writer *writers, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        writers[i] = (struct writer){.input = {.resume = flush, .arg = &writers[i]}};
        flow_add_input(flow);
    }
}

static void say(struct writer *writer, const char *text)
{
    bytebuf_add(&writer->pending, text, strlen(text));
    flush(writer);
}

static const char *text_of(struct bytebuf *buffer)
{
    *bytebuf_reserve(buffer, 1) = '\0';
    return (const char *)buffer->data;
}

static void assert_merged(const char *expected)
{
    run_loop_for(0);
    assert_string_equal(text_of(&merged), expected);
}

static void lines_of_random_inputs_never_mix(void **state)
{
    struct writer writers[5];
    struct bytebuf said[ARRAY_LEN(writers)] = {0}, heard[ARRAY_LEN(writers)] = {0};
    unsigned seed = 14;
    size_t total = 0;
    add_writers(writers, ARRAY_LEN(writers));
    for (unsigned left = 5000; left-- > 0;) {
        bool is_closing = left < ARRAY_LEN(writers);
        unsigned who = is_closing ? left : below(&seed, ARRAY_LEN(writers));
        char text[4] = {(char)('a' + who)}; /* every line starts with its writer's letter */
        if (is_closing || below(&seed, 2))
            text[1] = '\n';
        if (!is_closing && below(&seed, 4) == 0)
            text[strlen(text)] = text[0];
        flow_set_blocked(flow, !is_closing && below(&seed, 5) == 0);
        say(&writers[who], text);
        bytebuf_add(&said[who], text, strlen(text));
        total += strlen(text);
        if (below(&seed, 2))
            run_loop_for(0);
    }
    RUN_LOOP_UNTIL(merged.size == total);
    for (const char *line = text_of(&merged); *line; line = strchr(line, '\n') + 1) {
        assert_in_range(*line, 'a', 'e');
        bytebuf_add(&heard[*line - 'a'], line, strcspn(line, "\n") + 1);
    }
    for (size_t i = 0; i < ARRAY_LEN(writers); i++) {
        assert_string_equal(text_of(&heard[i]), text_of(&said[i]));
        bytebuf_clear(&heard[i]);
        bytebuf_clear(&said[i]);
    }
}

static void a_blocked_flow_resumes_its_inputs_in_the_order_they_came(void **state)
{
    struct writer writers[3];
    add_writers(writers, 3);
    flow_set_blocked(flow, true);
    say(&writers[2], "c\n");
    say(&writers[0], "a\n");
    say(&writers[1], "b\n");
    assert_merged("");
    flow_set_blocked(flow, false);
    assert_merged("c\na\nb\n");
}

static void an_unfinished_line_holds_the_flow_only_while_its_input_lasts(void **state)
{
    struct writer writers[3];
    add_writers(writers, 3);
    say(&writers[0], "a");
    writers[1].is_last = true;
    say(&writers[1], "b");
    say(&writers[2], "c\n");
    assert_merged("a");
    flow_remove_input(flow, &writers[0].input);
    assert_merged("abc\n");
}

static void a_flow_ends_once_it_is_sealed_and_has_no_input(void **state)
{
    struct writer writers[2];
    add_writers(&writers[0], 1);
    flow_remove_input(flow, &writers[0].input);
    add_writers(&writers[1], 1);
    flow_seal(flow);
    assert_int_equal(ends, 0);
    flow_remove_input(flow, &writers[1].input);
    assert_int_equal(ends, 1);
}

static void print(struct labels *labels, uint32_t rank, uint8_t stream, const char *text)
{
    struct msg_output piece = {.job = 7, .rank = rank, .stream = stream};
    piece.data = (struct dss_bytes){xmemdup(text, strlen(text)), strlen(text)};
    labels_add_output(labels, &merged, &piece);
    free(piece.data.data);
}

static void plain_output_is_not_changed(void **state)
{
    struct labels labels = {0};
    print(&labels, 0, STREAM_STDOUT, "a");
    print(&labels, 1, STREAM_STDOUT, "b\n\nc");
    assert_merged("ab\n\nc");
}

static void each_line_has_one_tag_however_it_was_cut(void **state)
{
    struct labels labels = {.tags = true, .may_break_lines = true};
    print(&labels, 3, STREAM_STDOUT, "a");
    print(&labels, 4, STREAM_STDOUT, "");
    print(&labels, 3, STREAM_STDOUT, "b\n\nc");
    print(&labels, 3, STREAM_STDOUT, "\n");
    assert_merged("[7,3]<stdout>:ab\n[7,3]<stdout>:\n[7,3]<stdout>:c\n");
}

static void another_rank_or_stream_starts_a_new_line(void **state)
{
    struct labels labels = {.tags = true, .may_break_lines = true};
    print(&labels, 0, STREAM_STDOUT, "a");
    print(&labels, 1, STREAM_STDOUT, "b");
    print(&labels, 1, STREAM_STDERR, "c");
    assert_merged("[7,0]<stdout>:a\n[7,1]<stdout>:b\n[7,1]<stderr>:c");
}

static void a_stamp_comes_before_the_tag(void **state)
{
    struct labels labels = {.tags = true, .stamps = true};
    print(&labels, UINT32_MAX, STREAM_STDERR, "a\n");
    const char *pattern = "2*-*-*T??:??:??.??? \\[7,4294967295]<stderr>:a\n";
    assert_int_equal(fnmatch(pattern, text_of(&merged), 0), 0);
}

static void a_notice_is_one_line_of_its_own(void **state)
{
    struct labels labels = {0};
    print(&labels, 0, STREAM_STDERR, "a");
    labels_add_notice(&labels, &merged, "b\n\033");
    labels_add_notice(&labels, &merged, "c");
    assert_merged("a\nprun: b\\x0a\\x1b\nprun: c\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        flow_test(lines_of_random_inputs_never_mix),
        flow_test(a_blocked_flow_resumes_its_inputs_in_the_order_they_came),
        flow_test(an_unfinished_line_holds_the_flow_only_while_its_input_lasts),
        flow_test(a_flow_ends_once_it_is_sealed_and_has_no_input),
        flow_test(plain_output_is_not_changed),
        flow_test(each_line_has_one_tag_however_it_was_cut),
        flow_test(another_rank_or_stream_starts_a_new_line),
        flow_test(a_stamp_comes_before_the_tag),
        flow_test(a_notice_is_one_line_of_its_own),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
