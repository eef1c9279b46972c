/* Properties of the ring. The seeds are fixed, so a failure repeats. */
#include "opal/shmem/ring.h"

#include <sys/mman.h>
#include <sys/param.h>

#include "test/unit/support.h"

#define PERIOD 1000003 /* of the stream's bytes */
#define LONGEST (RING_BULK + RING_BULK / 2)
#define MAX_PIECES 5
#define GUARD ((size_t)1 << 20)

/* The ring ends where an unreadable page begins. */
struct trial {
    unsigned seed;
    char *mapping;
    struct ring *ring;
    struct ring_writer writer;
    struct ring_reader reader;
    uint64_t written, read;
};

static uint8_t *stream;
static uint8_t received[LONGEST + 1];

static size_t mapped_size(void)
{
    return roundup(sizeof(struct ring), GUARD) + 2 * GUARD;
}

static struct trial start_trial(unsigned seed)
{
    char *mapping = mmap(NULL, mapped_size(), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_int_equal(mprotect(mapping + GUARD, mapped_size() - 2 * GUARD, PROT_READ | PROT_WRITE),
                     0);
    struct ring *ring = (struct ring *)(mapping + mapped_size() - GUARD) - 1;
    return (struct trial){seed, mapping, ring, {.ring = ring}, {.ring = ring}, 0, 0};
}

static void end_trial(struct trial *trial)
{
    munmap(trial->mapping, mapped_size());
}

/* As if each counter were about to wrap. */
static void age(struct trial *trial)
{
    struct ring_position old = {-(2 * RING_CELLS), -RING_BULK};
    trial->writer.next = trial->writer.freed = trial->reader.next = old;
    trial->ring->freed = (uint64_t)old.cells << 32 | old.bulk;
    for (size_t i = 0; i < RING_CELLS; i++)
        trial->ring->cells[i].header = (uint64_t)(old.cells / RING_CELLS) << 32;
}

static size_t random_size(struct trial *trial)
{
    static const size_t limits[] = {9, 9, 70, 70, 300, 5000, 70000, LONGEST};
    return below(&trial->seed, limits[below(&trial->seed, ARRAY_LEN(limits))]);
}

static int split(struct trial *trial, uint8_t *data, size_t size, struct iovec *iov)
{
    int count = 1 + (int)below(&trial->seed, MAX_PIECES);
    for (int i = 0; i < count; i++) {
        size_t part = i == count - 1 ? size : below(&trial->seed, size + 1);
        iov[i] = (struct iovec){part ? data : NULL, part};
        data += part;
        size -= part;
    }
    return count;
}

static void assert_in_ring(const struct trial *trial, const char *data, ssize_t size)
{
    assert_true(data >= (char *)trial->ring->cells && data + size <= (char *)(trial->ring + 1));
}

static ssize_t write_in_place(struct trial *trial, const uint8_t *data, size_t size)
{
    void *room;
    ssize_t result = ring_reserve(&trial->writer, size, &room);
    if (result <= 0)
        return result;
    assert_in_ring(trial, room, result);
    memset(room, 0xff, (size_t)result);
    size_t part = below(&trial->seed, (size_t)result + 1);
    memcpy(room, data, part);
    ring_commit(&trial->writer, part);
    return (ssize_t)part;
}

static ssize_t read_in_place(struct trial *trial, size_t size)
{
    const void *data;
    ssize_t result = ring_peek(&trial->reader, &data);
    if (result <= 0)
        return result;
    assert_in_ring(trial, data, result);
    size_t part = MIN(size, (size_t)result);
    memcpy(received, data, part);
    ring_consume(&trial->reader, part);
    return (ssize_t)part;
}

static ssize_t write_somehow(struct trial *trial, size_t size)
{
    struct iovec iov[MAX_PIECES];
    uint8_t *data = stream + trial->written % PERIOD;
    unsigned way = below(&trial->seed, 3);
    ssize_t result = way == 0   ? ring_write(&trial->writer, data, size)
                     : way == 1 ? ring_writev(&trial->writer, iov, split(trial, data, size, iov))
                                : write_in_place(trial, data, size);
    assert_true(result <= (ssize_t)size);
    trial->written += (size_t)MAX(result, 0);
    return result;
}

static ssize_t read_somehow(struct trial *trial, size_t size)
{
    struct iovec iov[MAX_PIECES];
    unsigned way = below(&trial->seed, 3);
    received[size] = 0x5a;
    ssize_t result = way == 0   ? ring_read(&trial->reader, received, size)
                     : way == 1 ? ring_readv(&trial->reader, iov, split(trial, received, size, iov))
                                : read_in_place(trial, size);
    assert_true(result <= (ssize_t)size);
    assert_int_equal(received[size], 0x5a);
    return result;
}

static void check_received(struct trial *trial, ssize_t size)
{
    assert_in_range(size, 0, trial->written - trial->read);
    assert_int_equal(memcmp(received, stream + trial->read % PERIOD, (size_t)size), 0);
    trial->read += (size_t)size;
}

/* Each end has the upper hand in turn, so that the ring fills and empties. */
static void exercise(struct trial *trial, int steps)
{
    for (int step = 0; step < steps; step++) {
        if (below(&trial->seed, 10) < (step / 1000 % 2 ? 2 : 8))
            assert_true(write_somehow(trial, random_size(trial)) >= 0);
        else
            check_received(trial, read_somehow(trial, random_size(trial)));
    }
}

static void random_pieces_arrive_in_order(void **state)
{
    for (unsigned seed = 0; seed < 20; seed++) {
        struct trial trial = start_trial(seed);
        if (seed % 2)
            age(&trial);
        exercise(&trial, 10000);
        check_received(&trial, ring_read(&trial.reader, received, LONGEST));
        assert_int_equal(trial.read, trial.written);
        assert_in_range(trial.reader.next.cells, RING_CELLS, INT32_MAX);
        assert_in_range(trial.reader.next.bulk, 10 * RING_BULK, INT32_MAX);
        end_trial(&trial);
    }
}

static void a_full_ring_takes_more_as_soon_as_a_packet_is_read(void **state)
{
    static const struct {
        size_t size, count;
    } fills[] = {{1, RING_CELLS}, {4096, RING_BULK / 4096}};
    for (size_t i = 0; i < ARRAY_LEN(fills); i++) {
        struct trial trial = start_trial(0);
        size_t size = fills[i].size;
        for (size_t n = 0; n < fills[i].count; n++)
            assert_int_equal(ring_write(&trial.writer, stream, size), size);
        assert_int_equal(ring_write(&trial.writer, stream, size), 0);
        assert_int_equal(ring_read(&trial.reader, received, size - 1), size - 1);
        assert_false(ring_is_writable(&trial.writer));
        assert_int_equal(ring_read(&trial.reader, received, 1), 1);
        assert_true(ring_is_writable(&trial.writer));
        assert_int_equal(ring_write(&trial.writer, stream, size), size);
        end_trial(&trial);
    }
}

static void small_pieces_share_a_packet_and_large_ones_are_split(void **state)
{
    struct trial trial = start_trial(0);
    const void *data;
    struct iovec iov[] = {{"ab", 2}, {NULL, 0}, {"cde", 3}};
    assert_int_equal(ring_writev(&trial.writer, iov, 3), 5);
    assert_int_equal(ring_peek(&trial.reader, &data), 5);
    assert_memory_equal(data, "abcde", 5);
    ring_consume(&trial.reader, 5);
    assert_int_equal(ring_write(&trial.writer, stream, LONGEST), RING_BULK);
    assert_int_equal(ring_peek(&trial.reader, &data), 32 << 10);
    end_trial(&trial);
}

static void impossible_headers_are_errors(void **state)
{
    const uint64_t first_lap = 1ULL << 32, in_bulk = 1U << 31;
    const uint64_t headers[] = {first_lap, first_lap | (RING_INLINE + 1), first_lap | in_bulk,
                                first_lap | in_bulk | (RING_BULK + 1), 2 * first_lap | 1};
    for (size_t i = 0; i < ARRAY_LEN(headers); i++) {
        struct trial trial = start_trial(0);
        trial.ring->cells[0].header = headers[i];
        assert_int_equal(ring_read(&trial.reader, received, 1), -EBADMSG);
        end_trial(&trial);
    }
}

static void impossible_positions_are_errors(void **state)
{
    const uint64_t positions[] = {(RING_CELLS + 1ULL) << 32, RING_BULK + RING_LINE, 1, UINT64_MAX};
    for (size_t i = 0; i < ARRAY_LEN(positions); i++) {
        struct trial trial = start_trial(0);
        trial.ring->freed = positions[i];
        assert_int_equal(ring_write(&trial.writer, stream, RING_BULK), RING_BULK);
        assert_true(ring_is_writable(&trial.writer));
        assert_int_equal(ring_write(&trial.writer, stream, 100), -EBADMSG);
        end_trial(&trial);
    }
}

/* One bit, since noise would hardly ever pass the first check. */
static void corrupt(struct trial *trial)
{
    uint32_t cell = (trial->reader.next.cells + below(&trial->seed, 3)) % RING_CELLS;
    _Atomic uint64_t *word =
        below(&trial->seed, 2) ? &trial->ring->freed : &trial->ring->cells[cell].header;
    *word ^= 1ULL << below(&trial->seed, below(&trial->seed, 4) ? 20 : 64);
}

static void corruption_never_leads_outside_the_ring(void **state)
{
    unsigned read_errors = 0, write_errors = 0;
    for (unsigned seed = 0; seed < 500; seed++) {
        struct trial trial = start_trial(seed);
        exercise(&trial, (int)below(&trial.seed, 100));
        for (int step = 0; step < 200; step++) {
            if (below(&trial.seed, 8) == 0)
                corrupt(&trial);
            ssize_t written = write_somehow(&trial, random_size(&trial));
            ssize_t taken = read_somehow(&trial, random_size(&trial));
            assert_true((written >= 0 || written == -EBADMSG) && (taken >= 0 || taken == -EBADMSG));
            write_errors += written < 0;
            read_errors += taken < 0;
        }
        end_trial(&trial);
    }
    assert_true(read_errors > 0 && write_errors > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_pieces_arrive_in_order),
        cmocka_unit_test(a_full_ring_takes_more_as_soon_as_a_packet_is_read),
        cmocka_unit_test(small_pieces_share_a_packet_and_large_ones_are_split),
        cmocka_unit_test(impossible_headers_are_errors),
        cmocka_unit_test(impossible_positions_are_errors),
        cmocka_unit_test(corruption_never_leads_outside_the_ring),
    };
    stream = random_bytes(&(unsigned){1}, PERIOD + LONGEST);
    memcpy(stream + PERIOD, stream, LONGEST);
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    free(stream);
    return failures;
}
