#include <arpa/inet.h>
#include <sys/socket.h>

#include "opal/net/fdpass.h"
#include "opal/net/peer.h"
#include "opal/net/ports.h"
#include "test/unit/support.h"

static void close_all(const int *fds, size_t count)
{
    for (size_t i = 0; i < count; i++)
        assert_int_equal(close(fds[i]), 0);
}

static void descriptors_arrive_in_order_and_close_on_exec(void **state)
{
    int pair[2], pipes[FDPASS_MAX][2], sent[FDPASS_MAX], received[FDPASS_MAX];
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, pair), 0);
    for (size_t i = 0; i < FDPASS_MAX; i++) {
        assert_int_equal(pipe2(pipes[i], O_NONBLOCK), 0);
        sent[i] = pipes[i][1];
    }
    assert_true(fdpass_send(pair[0], sent, FDPASS_MAX));
    assert_true(fdpass_receive(pair[1], received, FDPASS_MAX));
    for (size_t i = 0; i < FDPASS_MAX; i++) {
        assert_int_equal(fcntl(received[i], F_GETFD), FD_CLOEXEC);
        assert_int_equal(write(received[i], "a", 1), 1);
        assert_int_equal(read(pipes[i][0], &(char){0}, 1), 1);
        close_all(pipes[i], 2);
    }
    close_all(received, FDPASS_MAX);
    close_all(pair, 2);
}

static void another_number_of_descriptors_is_refused_and_closed(void **state)
{
    for (size_t count = 1; count <= 3; count += 2) {
        int pair[2], ends[2], received[2];
        assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, pair), 0);
        assert_int_equal(pipe2(ends, O_NONBLOCK), 0);
        assert_true(fdpass_send(pair[0], (int[]){ends[1], ends[1], ends[1]}, count));
        close(ends[1]);
        assert_false(fdpass_receive(pair[1], received, 2));
        assert_int_equal(errno, EPROTO);
        assert_int_equal(read(ends[0], &(char){0}, 1), 0); /* no writer is left */
        close(ends[0]);
        close_all(pair, 2);
    }
}

static void a_peer_that_is_gone_fails_both_calls_without_a_signal(void **state)
{
    int pair[2], fd = STDERR_FILENO;
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, pair), 0);
    close(pair[1]);
    assert_false(fdpass_send(pair[0], &fd, 1));
    assert_int_equal(errno, EPIPE);
    assert_false(fdpass_receive(pair[0], &fd, 1));
    close(pair[0]);
}

static void a_loopback_peer_has_an_owner_only_while_it_is_connected(void **state)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    struct sockaddr *name = (struct sockaddr *)&address;
    int listener = socket(AF_INET, SOCK_STREAM, 0), client = socket(AF_INET, SOCK_STREAM, 0);
    assert_int_equal(bind(listener, name, sizeof address), 0);
    assert_int_equal(listen(listener, 1), 0);
    assert_int_equal(getsockname(listener, name, &(socklen_t){sizeof address}), 0);
    assert_int_equal(connect(client, name, sizeof address), 0);
    int server = accept(listener, NULL, NULL);

    uid_t owner = geteuid() + 1;
    assert_false(tcp_peer_owner(listener, &owner));
    assert_true(tcp_peer_owner(server, &owner));
    assert_int_equal(owner, geteuid());
    close(client);
    assert_false(tcp_peer_owner(server, &owner));
    close_all((int[]){server, listener}, 2);
}

static void a_port_range_rises_from_1_to_65535(void **state)
{
    const char *const bad[] = {"", "0", "65536", "9-8", "1-65536", "-5", "5-", "1-2-3", "1 - 2"};
    struct port_range range;
    assert_true(port_range_parse("1-65535", &range) && range.first == 1 && range.last == 65535);
    assert_true(port_range_parse("70:80", &range) && range.first == 70 && range.last == 80);
    assert_true(port_range_parse("22", &range) && range.first == 22 && range.last == 22);
    for (size_t i = 0; i < ARRAY_LEN(bad); i++)
        if (port_range_parse(bad[i], &range))
            fail_msg("'%s' was accepted", bad[i]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(descriptors_arrive_in_order_and_close_on_exec),
        cmocka_unit_test(another_number_of_descriptors_is_refused_and_closed),
        cmocka_unit_test(a_peer_that_is_gone_fails_both_calls_without_a_signal),
        cmocka_unit_test(a_loopback_peer_has_an_owner_only_while_it_is_connected),
        cmocka_unit_test(a_port_range_rises_from_1_to_65535),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
