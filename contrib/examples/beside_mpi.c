/* Shared memory beside MPI. A node's ranks fill one table together, and each then sends the table's
 * sum through a channel to the node's first rank.
 *
 *     mpicc beside_mpi.c $(pkg-config --cflags --libs orted-shm) -o beside_mpi
 *     prun -n 4 ./beside_mpi
 */
#include <mpi.h>
#include <orted/shm.h>
#include <stdio.h>
#include <string.h>

static size_t check(ssize_t result, const char *what)
{
    if (result < 0) {
        fprintf(stderr, "cannot %s: %s\n", what, strerror((int)-result));
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
    return (size_t)result;
}

static void wait_for(orted_channel_t *channel, unsigned events)
{
    struct orted_channel_poll poll = {.channel = channel, .events = events};
    check(orted_channel_wait(&poll, 1, -1), "wait");
}

static void send_number(orted_shm_t *shm, int peer, long number)
{
    orted_channel_t *channel;
    check(orted_channel_open(shm, peer, &channel), "open a channel");
    for (size_t done = 0; done < sizeof number;) {
        wait_for(channel, ORTED_CHANNEL_WRITABLE);
        done += check(orted_channel_write(channel, (char *)&number + done, sizeof number - done),
                      "write");
    }
    orted_channel_close(channel);
}

static long receive_number(orted_shm_t *shm, int peer)
{
    orted_channel_t *channel;
    long number;
    check(orted_channel_open(shm, peer, &channel), "open a channel");
    for (size_t done = 0; done < sizeof number;) {
        wait_for(channel, ORTED_CHANNEL_READABLE);
        done += check(orted_channel_read(channel, (char *)&number + done, sizeof number - done),
                      "read");
    }
    orted_channel_close(channel);
    return number;
}

/* The library names a peer by its rank in MPI_COMM_WORLD, and the table holds those. */
static void work(orted_shm_t *shm, MPI_Comm node, int rank)
{
    int index, count;
    void *segment;
    MPI_Comm_rank(node, &index);
    MPI_Comm_size(node, &count);
    check(orted_segment_attach(shm, "ranks", (size_t)count * sizeof(int), &segment), "attach");
    int *ranks = segment;
    ranks[index] = rank;
    MPI_Barrier(node);

    long sum = 0;
    for (int i = 0; i < count; i++)
        sum += ranks[i];
    if (index > 0)
        send_number(shm, ranks[0], sum);
    for (int i = 1; index == 0 && i < count; i++)
        printf("rank %d tells rank %d that their node adds up to %ld\n", ranks[i], rank,
               receive_number(shm, ranks[i]));
}

int main(int argc, char **argv)
{
    int rank;
    MPI_Comm node;
    orted_shm_t *shm;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, rank, MPI_INFO_NULL, &node);
    check(orted_shm_open(&shm), "reach the daemon");
    work(shm, node, rank);
    orted_shm_close(shm);
    MPI_Comm_free(&node);
    MPI_Finalize();
    return 0;
}
