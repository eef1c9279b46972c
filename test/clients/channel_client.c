/* channel_client SCENE: plays one rank's part in a scene of test_channel.py. */
#include <signal.h>
#include <stdint.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "channel_steps.h"

#define RANKS 8
#define BOTH (ORTED_CHANNEL_READABLE | ORTED_CHANNEL_WRITABLE)

static orted_shm_t *shm;
static int rank;

static orted_channel_t *open_to(int peer)
{
    orted_channel_t *channel;
    EXPECT(orted_channel_open(shm, peer, &channel), 0);
    return channel;
}

static double seconds_on(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void fill(orted_channel_t *channel)
{
    while (orted_channel_write(channel, stream, LONGEST) > 0)
        continue;
}

static void use_vectors(orted_channel_t *channel)
{
    char first[3] = "", second[9] = "";
    struct iovec out[] = {{"one", 3}, {NULL, 0}, {"two", 3}}, in[] = {{first, 2}, {second, 8}};
    if (rank == 0) {
        EXPECT(orted_channel_writev(channel, out, 3), 6);
        return;
    }
    wait_for(channel, ORTED_CHANNEL_READABLE);
    EXPECT(orted_channel_read(channel, first, 1), 1);
    EXPECT(orted_channel_readv(channel, in, 2), 5);
    printf("%s %s\n", first, second);
}

static void avoid_copies(orted_channel_t *channel)
{
    void *room;
    const void *data;
    if (rank == 0) {
        EXPECT(orted_channel_reserve(channel, 1000, &room), 1000);
        memcpy(room, "in place!", 10);
        EXPECT(orted_channel_commit(channel, 1001), -EINVAL);
        EXPECT(orted_channel_commit(channel, 8), 0);
        EXPECT(orted_channel_commit(channel, 1), -EINVAL);
        return;
    }
    wait_for(channel, ORTED_CHANNEL_READABLE);
    EXPECT(orted_channel_peek(channel, &data), 8);
    EXPECT(orted_channel_consume(channel, 3), 0);
    EXPECT(orted_channel_peek(channel, &data), 5);
    printf("%.5s\n", (const char *)data);
    EXPECT(orted_channel_consume(channel, 6), -EINVAL);
    EXPECT(orted_channel_consume(channel, 5), 0);
    wait_for(channel, ORTED_CHANNEL_READABLE);
    EXPECT(orted_channel_peek(channel, &data), -EPIPE);
    EXPECT(orted_channel_reserve(channel, 1, &room), -EPIPE);
}

static void misuse(orted_channel_t *channel)
{
    orted_channel_t *other;
    struct iovec huge[] = {{stream, SIZE_MAX / 2}, {stream, 2}};
    EXPECT(orted_channel_open(shm, rank, &other), -EINVAL);
    EXPECT(orted_channel_open(shm, -1, &other), -EINVAL);
    EXPECT(orted_channel_open(shm, 3, &other), -EINVAL);
    EXPECT(orted_channel_open(shm, 2, &other), -EHOSTUNREACH);
    EXPECT(orted_channel_open(NULL, !rank, &other), -EINVAL);
    EXPECT(orted_channel_write(NULL, "", 1), -EINVAL);
    EXPECT(orted_channel_read(channel, NULL, 1), -EINVAL);
    EXPECT(orted_channel_writev(channel, huge, 2), -EINVAL);
    EXPECT(orted_channel_readv(channel, huge, -1), -EINVAL);
    EXPECT(orted_channel_wait(NULL, 1, -1), -EINVAL);
    EXPECT(orted_channel_wait(&(struct orted_channel_poll){NULL, BOTH, 0}, 1, -1), -EINVAL);
    EXPECT(orted_channel_wait(&(struct orted_channel_poll){channel, 4, 0}, 1, -1), -EINVAL);
    puts("refused");
}

/* Rank 1 opens the second channel only when rank 0 has written to it and ended. */
static void open_late(orted_channel_t *channel)
{
    if (rank == 0) {
        EXPECT(send_stream(open_to(1), 0, 100000), 100000);
        _exit(0);
    }
    EXPECT(receive_stream(channel, 0, 1), 0);
    orted_channel_t *late = open_to(0);
    printf("%zu\n", receive_stream(late, 0, SIZE_MAX));
    orted_channel_close(late);
}

/* Rank 1 never opens the second channel, and ends when told to. */
static void never_open(orted_channel_t *channel)
{
    if (rank == 1) {
        EXPECT(receive_stream(channel, 0, 1), 1);
        return;
    }
    struct orted_channel_poll polls[] = {{NULL, BOTH, BOTH}, {open_to(1), BOTH, 0}};
    EXPECT(orted_channel_wait(polls, 2, 0), 1);
    EXPECT(polls[0].ready, 0);
    EXPECT(polls[1].ready, ORTED_CHANNEL_WRITABLE);
    fill(polls[1].channel);
    double start = seconds_on(CLOCK_MONOTONIC), used = seconds_on(CLOCK_PROCESS_CPUTIME_ID);
    EXPECT(orted_channel_wait(polls, 2, 300), 0);
    EXPECT(seconds_on(CLOCK_MONOTONIC) - start >= 0.3, true);
    EXPECT(seconds_on(CLOCK_PROCESS_CPUTIME_ID) - used < 0.15, true);
    send_stream(channel, 0, 1);
    wait_for(polls[1].channel, BOTH);
    printf("%s\n", strerror((int)-orted_channel_write(polls[1].channel, "", 1)));
    orted_channel_close(polls[1].channel);
}

static void kill_self(int number)
{
    kill(getpid(), SIGKILL);
}

/* The source ends early, so rank 1 dies within the copy of its third packet. */
static void die_in_mid_write(orted_channel_t *channel)
{
    const size_t size = 128 << 10, readable = 80 << 10;
    if (rank == 0) {
        printf("%zu\n", receive_stream(channel, 0, SIZE_MAX));
        EXPECT(orted_channel_write(channel, "", 1), -EPIPE);
        return;
    }
    char *source = mmap(NULL, 2 * size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(source + size - readable, stream, readable);
    EXPECT(mprotect(source + size, size, PROT_NONE), 0);
    signal(SIGSEGV, kill_self);
    orted_channel_write(channel, source + size - readable, size);
}

/* The pauses last about as long as a spin, and the bursts let the writer drop its barrier. */
static void race_with_sleep(orted_channel_t *channel)
{
    unsigned seed = 1;
    size_t offset = 0;
    for (int round = 0; round < 1000; round++) {
        bool is_writer = round % 2 == rank;
        for (int i = 0; i < 300; i++)
            offset += (is_writer ? send_stream : receive_stream)(channel, offset, 1);
        double end = seconds_on(CLOCK_MONOTONIC) + (45000 + rand_r(&seed) % 15000) / 1e9;
        while (is_writer && seconds_on(CLOCK_MONOTONIC) < end)
            continue;
        offset += (is_writer ? send_stream : receive_stream)(channel, offset, 1);
    }
    printf("%zu\n", offset);
}

struct progress {
    size_t sent, received;
};

static void serve(struct orted_channel_poll *poll, struct progress *progress, unsigned *seed)
{
    const size_t total = 2 << 20;
    size_t size = random_size(seed);
    if (poll->ready & ORTED_CHANNEL_WRITABLE) {
        ssize_t count = orted_channel_write(poll->channel, stream_at(progress->sent),
                                            MIN(size, total - progress->sent));
        EXPECT(count > 0, true);
        progress->sent += (size_t)count;
    }
    if (poll->ready & ORTED_CHANNEL_READABLE) {
        const void *data;
        ssize_t count = orted_channel_peek(poll->channel, &data);
        EXPECT(count > 0, true);
        size = MIN(size, (size_t)count);
        EXPECT(memcmp(data, stream_at(progress->received), size), 0);
        EXPECT(orted_channel_consume(poll->channel, size), 0);
        progress->received += size;
    }
    poll->events = (progress->sent < total ? ORTED_CHANNEL_WRITABLE : 0) |
                   (progress->received < total ? ORTED_CHANNEL_READABLE : 0);
}

static void all_to_all(orted_channel_t *unused)
{
    struct orted_channel_poll polls[RANKS] = {0};
    struct progress progress[RANKS] = {0};
    unsigned seed = (unsigned)rank, awaited = BOTH;
    size_t received = 0;
    for (int peer = 0; peer < RANKS; peer++)
        if (peer != rank)
            polls[peer] = (struct orted_channel_poll){open_to(peer), BOTH, 0};
    while (awaited) {
        EXPECT(orted_channel_wait(polls, RANKS, -1) > 0, true);
        awaited = 0;
        for (int peer = 0; peer < RANKS; peer++) {
            if (polls[peer].ready)
                serve(&polls[peer], &progress[peer], &seed);
            awaited |= polls[peer].events;
        }
    }
    for (int peer = 0; peer < RANKS; peer++) {
        received += progress[peer].received;
        orted_channel_close(polls[peer].channel);
    }
    printf("%zu\n", received);
}

/* Only one rank can run at a time, so each step takes a wake-up. */
static void pass_token(orted_channel_t *unused)
{
    orted_channel_t *from = open_to((rank + RANKS - 1) % RANKS), *to = open_to((rank + 1) % RANKS);
    size_t laps = 0;
    for (; laps < 1000; laps++) {
        if (rank == 0)
            EXPECT(send_stream(to, laps, 1), 1);
        EXPECT(receive_stream(from, laps, 1), 1);
        if (rank != 0)
            EXPECT(send_stream(to, laps, 1), 1);
    }
    orted_channel_close(from);
    orted_channel_close(to);
    printf("%zu\n", laps);
}

/* Rank 1 overwrites the cells from its first reservation on, while rank 0 reads them. */
static void scribble(orted_channel_t *channel)
{
    void *room;
    if (rank == 1) {
        EXPECT(orted_channel_reserve(channel, 1, &room), 1);
        memcpy((char *)room - 8, stream, 4096);
        return;
    }
    wait_for(channel, ORTED_CHANNEL_READABLE);
    printf("%s\n", strerror((int)-orted_channel_read(channel, stream, LONGEST)));
}

static const struct scene {
    const char *name;
    void (*play)(orted_channel_t *to_neighbour);
} scenes[] = {
    {"vectors", use_vectors},
    {"no-copy", avoid_copies},
    {"misuse", misuse},
    {"late", open_late},
    {"never", never_open},
    {"killed", die_in_mid_write},
    {"race", race_with_sleep},
    {"all-to-all", all_to_all},
    {"token", pass_token},
    {"scribble", scribble},
    {NULL, NULL},
};

int main(int argc, char **argv)
{
    const struct scene *scene = scenes;
    const char *rank_text = getenv("PMI_RANK");
    while (scene->name && argc == 2 && strcmp(scene->name, argv[1]) != 0)
        scene++;
    if (!scene->name || !rank_text)
        return 2;
    rank = atoi(rank_text);
    make_stream();
    EXPECT(orted_shm_open(&shm), 0);
    orted_channel_t *channel = open_to(rank ^ 1);
    scene->play(channel);
    orted_shm_close(shm);
    orted_channel_close(channel);
    return 0;
}
