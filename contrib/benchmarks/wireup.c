/* wireup [FENCES BYTES]
 * A PMIx wire-up: put, fence with data, get from both neighbours. Reports the sum of the
 * neighbours' ranks as it read them. With arguments, it then repeats the fence, each time with
 * BYTES of new data from every rank, and rank 0 prints the mean time of one. */
#include <pmix.h>
#include <time.h>

#include "rank.h"

enum { MAX_BYTES = 1 << 20 };

static pmix_proc_t self;

static void require(pmix_status_t status, const char *what)
{
    if (status == PMIX_SUCCESS)
        return;
    fprintf(stderr, "wireup: %s: %s\n", what, PMIx_Error_string(status));
    exit(1);
}

static void put(const char *key, pmix_value_t value)
{
    require(PMIx_Put(PMIX_GLOBAL, key, &value), "put");
    require(PMIx_Commit(), "commit");
}

static void fence(bool collect)
{
    pmix_info_t info = {.key = PMIX_COLLECT_DATA, .value = {.type = PMIX_BOOL, .data.flag = true}};

    require(PMIx_Fence(NULL, 0, collect ? &info : NULL, collect ? 1 : 0), "fence");
}

/* The process is short-lived and gets a few values, so none is released. */
static const pmix_value_t *get(pmix_rank_t rank, const char *key, pmix_data_type_t type)
{
    pmix_proc_t proc = self;
    pmix_value_t *value;

    proc.rank = rank;
    require(PMIx_Get(&proc, key, NULL, 0, &value), key);
    require(value->type == type ? PMIX_SUCCESS : PMIX_ERR_TYPE_MISMATCH, key);
    return value;
}

static uint32_t get_number(pmix_rank_t rank, const char *key)
{
    return get(rank, key, PMIX_UINT32)->data.uint32;
}

/* Noise, like real addresses, so that compression gains nothing. */
static void fill(char *data, size_t bytes, pmix_rank_t rank, unsigned round)
{
    unsigned seed = rank << 16 ^ round;

    for (size_t i = 0; i < bytes; i++)
        data[i] = (char)rand_r(&seed);
}

static void put_block(size_t bytes, unsigned round)
{
    char data[MAX_BYTES];

    fill(data, bytes, self.rank, round);
    put("bench.block", (pmix_value_t){.type = PMIX_BYTE_OBJECT, .data.bo = {data, bytes}});
}

static void check_block(pmix_rank_t rank, size_t bytes, unsigned round)
{
    char expected[MAX_BYTES];
    pmix_byte_object_t block = get(rank, "bench.block", PMIX_BYTE_OBJECT)->data.bo;

    fill(expected, bytes, rank, round);
    bool same = block.size == bytes && memcmp(block.bytes, expected, bytes) == 0;
    require(same ? PMIX_SUCCESS : PMIX_ERROR, "the neighbour's last block is wrong");
}

static double now(void)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void time_fences(unsigned fences, size_t bytes, pmix_rank_t neighbour)
{
    require(fences > 0 && bytes <= MAX_BYTES ? PMIX_SUCCESS : PMIX_ERR_BAD_PARAM, "arguments");
    fence(false);
    double start = now();
    for (unsigned round = 1; round <= fences; round++) {
        if (bytes > 0)
            put_block(bytes, round);
        fence(bytes > 0);
    }
    if (self.rank == 0)
        printf("fence=%.9f\n", (now() - start) / fences);
    if (bytes > 0)
        check_block(neighbour, bytes, fences);
}

int main(int argc, char **argv)
{
    require(PMIx_Init(&self, NULL, 0), "init");
    uint32_t size = get_number(PMIX_RANK_WILDCARD, PMIX_JOB_SIZE);
    pmix_rank_t left = (self.rank + size - 1) % size;
    pmix_rank_t right = (self.rank + 1) % size;

    put("bench.rank", (pmix_value_t){.type = PMIX_UINT32, .data.uint32 = self.rank});
    fence(true);
    uint32_t sum = get_number(left, "bench.rank") + get_number(right, "bench.rank");

    if (argc == 3)
        time_fences((unsigned)atoi(argv[1]), (size_t)atoi(argv[2]), right);
    rank_report(self.rank, size, sum);
    /* As in MPI_Finalize. Under PRRTE, a get from a rank that has left never returns. */
    fence(false);
    require(PMIx_Finalize(NULL, 0), "finalize");
    return 0;
}
