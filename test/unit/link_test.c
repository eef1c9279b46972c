#include <arpa/inet.h>
#include <sys/param.h>
#include <sys/socket.h>

#include "opal/net/link.h"
#include "opal/util/bytebuf.h"
#include "test/unit/support.h"

#define GREETING "\x01orted link: test 1\n"

/* One end of a socket pair, and what its link has reported. */
static struct end {
    int fd;
    struct link *link;
    struct bytebuf received; /* each frame, and then a '|' */
    size_t frames, closings;
    struct error reason;
    bool destroys; /* its link, in the first handler that is called */
} near, far;

static void hang_up(struct end *end)
{
    if (end->link)
        link_destroy(end->link);
    else
        fd_close(&end->fd);
    end->link = NULL;
    end->fd = -1;
}

static void record(struct bytebuf *frames, const void *data, size_t size)
{
    bytebuf_add(frames, data, size);
    bytebuf_add(frames, "|", 1);
}

static void on_frame(void *arg, const uint8_t *data, size_t size)
{
    struct end *end = arg;
    if (end->destroys)
        hang_up(end);
    record(&end->received, data, size);
    end->frames++;
}

static void on_closed(void *arg, const char *reason)
{
    struct end *end = arg;
    if (end->destroys)
        hang_up(end);
    error_set(&end->reason, "%s", reason);
    end->closings++;
}

static const struct link_handlers handlers = {on_frame, on_closed};

static void attach(struct end *end, const char *protocol)
{
    struct stream stream = {.in_fd = end->fd, .out_fd = end->fd};
    end->link = link_create(&stream, protocol, &handlers, end);
}

static int connect_ends(void **state)
{
    int fds[2] = {-1, -1};
    int result = socketpair(AF_UNIX, SOCK_STREAM, 0, fds);
    near = (struct end){.fd = fds[0]};
    far = (struct end){.fd = fds[1]};
    return result;
}

static int close_ends(void **state)
{
    hang_up(&near);
    hang_up(&far);
    bytebuf_clear(&near.received);
    bytebuf_clear(&far.received);
    return 0;
}

#define link_test(test) cmocka_unit_test_setup_teardown(test, connect_ends, close_ends)
#define SEND_RAW(literal) assert_true(fd_write_all(far.fd, literal, sizeof(literal) - 1))

static void send_frame(struct end *end, const void *data, size_t size, enum link_lane lane)
{
    struct frame *frame = frame_create(data, size);
    link_send(end->link, frame, lane);
    frame_release(frame);
}

static void assert_received(const struct end *end, const void *expected, size_t size)
{
    assert_int_equal(end->received.size, size);
    assert_memory_equal(end->received.data, expected, size);
}

static void assert_closes_once(const struct end *end, const char *reason)
{
    RUN_LOOP_UNTIL(end->closings);
    run_loop_for(0.002);
    assert_int_equal(end->closings, 1);
    assert_contains(end->reason.text, reason);
}

static unsigned split_seed = 5;

static size_t random_share(size_t size)
{
    size_t share = 1 + below(&split_seed, (size_t)1 << below(&split_seed, 16));
    return MIN(size, share);
}

static ssize_t read_some(void *arg, void *data, size_t size)
{
    return read(*(int *)arg, data, random_share(size));
}

static ssize_t write_some(void *arg, const void *data, size_t size)
{
    errno = EAGAIN;
    return below(&split_seed, 4) ? write(*(int *)arg, data, random_share(size)) : -1;
}

static void attach_with_splits(struct end *end)
{
    struct stream stream = {end->fd, end->fd, &end->fd, read_some, write_some, NULL};
    end->link = link_create(&stream, "test 1", &handlers, end);
}

static void random_frames_survive_any_splitting_in_both_directions(void **state)
{
    struct bytebuf sent = {0};
    unsigned seed = 4;
    attach_with_splits(&near);
    attach_with_splits(&far);
    for (int i = 0; i < 200; i++) {
        size_t size = i == 100 ? 1500000 : 1 + below(&seed, (size_t)1 << below(&seed, 17));
        uint8_t *data = random_bytes(&seed, size);
        send_frame(&near, data, size, LINK_BULK);
        send_frame(&far, data, size, LINK_CONTROL);
        record(&sent, data, size);
        free(data);
        if (below(&seed, 2))
            run_loop_for(0);
    }
    RUN_LOOP_UNTIL(near.frames == 200 && far.frames == 200);
    assert_received(&near, sent.data, sent.size);
    assert_received(&far, sent.data, sent.size);
    bytebuf_clear(&sent);
}

static void control_passes_waiting_bulk_but_not_a_frame_under_way(void **state)
{
    const size_t size = 1 << 20;
    const char rest[] = "|c1|c2|b1|b2|";
    uint8_t *big = xcalloc(size + sizeof rest, 1);
    setsockopt(near.fd, SOL_SOCKET, SO_SNDBUF, &(int){65536}, sizeof(int));
    attach(&near, "test 1");
    attach(&far, "test 1");
    send_frame(&near, big, size, LINK_BULK);
    send_frame(&near, "b1", 2, LINK_BULK);
    send_frame(&near, "c1", 2, LINK_CONTROL);
    send_frame(&near, "b2", 2, LINK_BULK);
    send_frame(&near, "c2", 2, LINK_CONTROL);
    RUN_LOOP_UNTIL(far.frames == 5);
    memcpy(big + size, rest, sizeof rest);
    assert_received(&far, big, size + strlen(rest));
    free(big);
}

static void rubbish_before_the_greeting_is_skipped(void **state)
{
    const char bytes[] = "Welcome!\n\0\x01orted li\n$ " GREETING "\0\0\0\0\0\0\0\2hi";
    attach(&near, "test 1");
    for (size_t i = 0; i < sizeof bytes - 1; i++) {
        assert_true(fd_write_all(far.fd, bytes + i, 1));
        run_loop_for(0);
    }
    RUN_LOOP_UNTIL(near.frames);
    assert_received(&near, "hi|", 3);
}

static void endless_rubbish_is_not_waited_for(void **state)
{
    static const char rubbish[65536];
    attach(&near, "test 1");
    for (int i = 0; i < 1000 && !near.closings; i++) {
        send(far.fd, rubbish, sizeof rubbish, MSG_DONTWAIT);
        run_loop_for(0);
    }
    assert_closes_once(&near, "the peer is not orted");
}

static void another_protocol_is_refused_by_name(void **state)
{
    attach(&near, "test 1");
    attach(&far, "test 12");
    send_frame(&far, "a", 1, LINK_CONTROL);
    send_frame(&near, "a", 1, LINK_CONTROL);
    assert_closes_once(&near, "the peer speaks test 12 and this side test 1;");
    assert_closes_once(&far, "the peer speaks test 1 and this side test 12;");
    assert_int_equal(near.frames + far.frames, 0);
}

static void an_oversized_frame_is_refused_by_its_header(void **state)
{
    uint32_t header = htonl(LINK_MAX_FRAME + 1);
    attach(&near, "test 1");
    SEND_RAW(GREETING "\0\0\0\2ok");
    assert_true(fd_write_all(far.fd, &header, sizeof header));
    assert_closes_once(&near, "larger than the limit of 1 GiB");
    assert_received(&near, "ok|", 3);
}

static void a_peers_last_whole_frame_arrives_even_after_a_failed_write(void **state)
{
    attach(&near, "test 1");
    SEND_RAW(GREETING "\0\0\0\4last\0\0\0\4ha");
    hang_up(&far);
    send_frame(&near, "a", 1, LINK_CONTROL);
    assert_int_equal(near.closings, 0);
    assert_closes_once(&near, LINK_CLOSED);
    assert_received(&near, "last|", 5);
}

static void heartbeats_keep_a_link_open_and_silence_closes_it(void **state)
{
    attach(&near, "test 1");
    attach(&far, "test 1");
    link_keep_alive(near.link, 0.04, true);
    link_keep_alive(far.link, 0.04, false);
    run_loop_for(0.15);
    assert_int_equal(near.closings + near.frames + far.frames, 0);

    link_keep_alive(far.link, 1000, false);
    assert_closes_once(&near, "it has been silent for 0.04 s");
}

static void only_a_judge_minds_silence(void **state)
{
    attach(&near, "test 1");
    link_keep_alive(near.link, 0.008, false);
    run_loop_for(0.08);
    assert_int_equal(near.closings, 0);
}

static void a_link_destroyed_in_its_frame_handler_says_no_more(void **state)
{
    attach(&near, "test 1");
    near.destroys = true;
    SEND_RAW(GREETING "\0\0\0\3one\0\0\0\3two");
    RUN_LOOP_UNTIL(near.frames);
    run_loop_for(0.002);
    assert_received(&near, "one|", 4);
    assert_int_equal(near.closings, 0);
    assert_int_equal(recv(far.fd, &(char){0}, 1, MSG_DONTWAIT), 0);
}

static void the_first_reason_outlasts_a_link_destroyed_on_closing(void **state)
{
    attach(&near, "test 1");
    near.destroys = true;
    link_fail(near.link, "first");
    link_fail(near.link, "second");
    assert_int_equal(near.closings, 0);
    assert_closes_once(&near, "first");
}

int main(void)
{
    signal(SIGPIPE, SIG_IGN);
    const struct CMUnitTest tests[] = {
        link_test(random_frames_survive_any_splitting_in_both_directions),
        link_test(control_passes_waiting_bulk_but_not_a_frame_under_way),
        link_test(rubbish_before_the_greeting_is_skipped),
        link_test(endless_rubbish_is_not_waited_for),
        link_test(another_protocol_is_refused_by_name),
        link_test(an_oversized_frame_is_refused_by_its_header),
        link_test(a_peers_last_whole_frame_arrives_even_after_a_failed_write),
        link_test(heartbeats_keep_a_link_open_and_silence_closes_it),
        link_test(only_a_judge_minds_silence),
        link_test(a_link_destroyed_in_its_frame_handler_says_no_more),
        link_test(the_first_reason_outlasts_a_link_destroyed_on_closing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
