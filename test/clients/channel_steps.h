/* What the clients of channels share: checks, waits, and a stream whose every byte is known. */
#ifndef TEST_CLIENTS_CHANNEL_STEPS_H
#define TEST_CLIENTS_CHANNEL_STEPS_H

#include <errno.h>
#include <orted/shm.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#define PERIOD 65521
#define LONGEST 300000

#define EXPECT(found, expected) expect((long)(found), (long)(expected), #found, __LINE__)

static char stream[PERIOD + LONGEST];

static inline void expect(long found, long expected, const char *text, int line)
{
    if (found != expected) {
        fprintf(stderr, "line %d: %s is %ld, not %ld\n", line, text, found, expected);
        exit(1);
    }
}

static inline void make_stream(void)
{
    unsigned seed = 1;
    for (size_t i = 0; i < sizeof stream; i++)
        stream[i] = (char)(i < PERIOD ? rand_r(&seed) : stream[i - PERIOD]);
}

static inline const char *stream_at(size_t offset)
{
    return stream + offset % PERIOD;
}

static inline size_t random_size(unsigned *seed)
{
    static const size_t limits[] = {8, 8, 8, 100, 100, 5000, 5000, LONGEST};
    size_t limit = limits[rand_r(seed) % 8];
    return 1 + (size_t)rand_r(seed) % limit;
}

/* It has no timeout, so a lost wake-up hangs. */
static inline void wait_for(orted_channel_t *channel, unsigned event)
{
    struct orted_channel_poll poll = {channel, event, 0};
    EXPECT(orted_channel_wait(&poll, 1, -1), 1);
    EXPECT(poll.ready, event);
}

/* These two move the stream's bytes from `offset` on, and stop early only at -EPIPE. */
static inline size_t send_stream(orted_channel_t *channel, size_t offset, size_t size)
{
    size_t done = 0;
    while (done < size) {
        wait_for(channel, ORTED_CHANNEL_WRITABLE);
        ssize_t count = orted_channel_write(channel, stream_at(offset + done), size - done);
        if (count == -EPIPE)
            break;
        EXPECT(count > 0, true);
        done += (size_t)count;
    }
    return done;
}

static inline size_t receive_stream(orted_channel_t *channel, size_t offset, size_t size)
{
    static _Thread_local char data[LONGEST];
    size_t done = 0;
    while (done < size) {
        wait_for(channel, ORTED_CHANNEL_READABLE);
        ssize_t count = orted_channel_read(channel, data, MIN(size - done, LONGEST));
        if (count == -EPIPE)
            break;
        EXPECT(count > 0, true);
        EXPECT(memcmp(data, stream_at(offset + done), (size_t)count), 0);
        done += (size_t)count;
    }
    return done;
}

#endif
