/* exchange echo|resend|stream SIZE: the time of a message between two ranks, in seconds.
 *
 * echo sends back the buffer that it received into. resend keeps one buffer for each direction, so
 * most of what it sends never changes. stream sends one way only.
 *
 * The channel and its rival take turns in short slices, since a virtual machine's CPUs move apart
 * and together. The rival is MPI if built WITH_MPI, and else a bare cache line. */
#include <orted/shm.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#ifdef WITH_MPI
#include <mpi.h>
#endif

#include "../../opal/shmem/cpu.h"
#include "rank.h"
#include "slices.h"

#define PAGE 4096
#define SLICE_BYTES (32 << 20)
#define SLICE_MESSAGES 10000

struct transport {
    void (*send)(const char *data);
    void (*receive)(char *data);
};

static int rank;
static size_t size;
static bool is_stream;
static char *outgoing, *incoming, *pattern;
static orted_channel_t *channel;

static void channel_send(const char *data)
{
    for (size_t done = 0; done < size;)
        done += (size_t)must(orted_channel_write(channel, data + done, size - done), "write");
}

static void channel_receive(char *data)
{
    for (size_t done = 0; done < size;)
        done += (size_t)must(orted_channel_read(channel, data + done, size - done), "read");
}

#ifdef WITH_MPI
static void rival_send(const char *data)
{
    MPI_Send(data, (int)size, MPI_BYTE, !rank, 0, MPI_COMM_WORLD);
}

static void rival_receive(char *data)
{
    MPI_Recv(data, (int)size, MPI_BYTE, !rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}
#endif

/* Every message has its number at both ends, which is checked at once. */
static void send_numbered(const struct transport *transport, char number)
{
    outgoing[0] = outgoing[size - 1] = number;
    transport->send(outgoing);
}

static void receive_numbered(const struct transport *transport, char number)
{
    transport->receive(incoming);
    must(incoming[0] == number && incoming[size - 1] == number ? 0 : -EBADMSG, "a number");
}

static void round_trip(const struct transport *transport, char number)
{
    if (rank == 0)
        send_numbered(transport, number);
    receive_numbered(transport, (char)(number + !rank));
    if (rank == 1)
        send_numbered(transport, (char)(number + 1));
}

/* The rest of a message is new in each slice, and checked after it. */
static void fill_buffers(void)
{
    static size_t slices;
    slices++;
    for (size_t i = 0; i < size; i++)
        pattern[i] = (char)(i + i / 251 + slices);
    memset(incoming, 0, size);
    if (rank == 0 || outgoing != incoming)
        memcpy(outgoing, pattern, size);
}

static double time_slice(const struct transport *transport)
{
    size_t count = MAX(MIN(SLICE_BYTES / size, SLICE_MESSAGES), 4) * (is_stream ? 10 : 1);
    fill_buffers();
    round_trip(transport, 0);
    double start = seconds_now();
    for (size_t i = 1; i < count; i++) {
        if (is_stream)
            (rank == 0 ? send_numbered : receive_numbered)(transport, (char)i);
        else
            round_trip(transport, (char)i);
    }
    round_trip(transport, 0);
    double seconds = seconds_now() - start;
    must(size < 3 || !memcmp(incoming + 1, pattern + 1, size - 2) ? 0 : -EBADMSG, "the data");
    return seconds / (double)count / (is_stream ? 1 : 2);
}

static double time_channel(void)
{
    return time_slice(&(struct transport){channel_send, channel_receive});
}

static _Atomic uint64_t *line;

static double time_rival(void)
{
#ifdef WITH_MPI
    return time_slice(&(struct transport){rival_send, rival_receive});
#else
    static uint64_t turn;
    double start = 0;
    for (int i = -1; i < SLICE_MESSAGES; i++, turn += 2) {
        if (i == 0)
            start = seconds_now();
        while (atomic_load_explicit(line, memory_order_acquire) != turn + (unsigned)rank)
            cpu_relax();
        atomic_store_explicit(line, turn + (unsigned)rank + 1, memory_order_release);
    }
    return (seconds_now() - start) / SLICE_MESSAGES / 2;
#endif
}

static char *new_buffer(void)
{
    char *buffer = aligned_alloc(PAGE, roundup(size, PAGE));
    must(buffer ? 0 : -ENOMEM, "a buffer");
    return buffer;
}

int main(int argc, char **argv)
{
    orted_shm_t *shm;
    void *segment;
    must(argc == 3 && atol(argv[2]) > 0 ? 0 : -EINVAL, "the arguments");
#ifdef WITH_MPI
    MPI_Init(&argc, &argv);
#endif
    rank = rank_from_environment();
    size = (size_t)atol(argv[2]);
    is_stream = strcmp(argv[1], "stream") == 0;
    pattern = new_buffer();
    incoming = new_buffer();
    outgoing = strcmp(argv[1], "echo") == 0 ? incoming : new_buffer();
    must(orted_shm_open(&shm), "orted_shm_open");
    must(orted_segment_attach(shm, "line", PAGE, &segment), "orted_segment_attach");
    must(orted_channel_open(shm, !rank, &channel), "orted_channel_open");
    line = segment;
    compare_in_slices(time_channel, time_rival, rank == 0);
#ifdef WITH_MPI
    MPI_Finalize();
#endif
    return 0;
}
