/* Both ends of a channel in one process, each with a thread that writes and one that reads, for
 * ThreadSanitizer. It is built with the channel's sources, and stands in for the connection. */
#include <pthread.h>
#include <unistd.h>

#include "orted/client/connection.h"
#include "test/clients/channel_steps.h"

#define TOTAL (20 << 20)

static struct pair_memory memory;
static struct bell bells[2];
static _Atomic unsigned seeds;

int connection_open_pair(orted_shm_t *shm, int peer_rank, struct pair *pair)
{
    *pair = (struct pair){&memory, !peer_rank, &bells[!peer_rank], &bells[peer_rank], false};
    return 0;
}

void connection_close_pair(orted_shm_t *shm, const struct pair *pair)
{
}

static void move_all(orted_channel_t *channel, size_t (*move)(orted_channel_t *, size_t, size_t))
{
    unsigned seed = ++seeds;
    for (size_t done = 0; done < TOTAL;) {
        size_t size = random_size(&seed);
        done += move(channel, done, MIN(size, TOTAL - done));
        if (rand_r(&seed) % 100 == 0)
            usleep(200);
    }
}

static void *write_all(void *channel)
{
    move_all(channel, send_stream);
    return NULL;
}

static void *read_all(void *channel)
{
    move_all(channel, receive_stream);
    return NULL;
}

int main(void)
{
    orted_channel_t *ends[2];
    pthread_t threads[4];
    make_stream();
    for (int i = 0; i < 2; i++)
        EXPECT(orted_channel_open(NULL, i, &ends[i]), 0);
    for (int i = 0; i < 4; i++)
        EXPECT(pthread_create(&threads[i], NULL, i < 2 ? write_all : read_all, ends[i % 2]), 0);
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
    for (int i = 0; i < 2; i++)
        orted_channel_close(ends[i]);
    printf("moved %d each way\n", TOTAL);
    return 0;
}
