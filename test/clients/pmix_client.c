/* pmix_client [SCENE [NUMBER]]
 * A plain PMIx client. It plays the scene, exits with 1 if anything in it is wrong, and prints
 * "RANK of SIZE". */
#include <pmix.h>
#include <stdio.h>
#include <sys/random.h>
#include <unistd.h>

static pmix_proc_t self;
static uint32_t size;
static unsigned number;

static void require(bool holds, const char *what)
{
    if (holds)
        return;
    fprintf(stderr, "rank %u: %s failed\n", self.rank, what);
    exit(1);
}

static pmix_proc_t peer(pmix_rank_t rank)
{
    pmix_proc_t proc = self;
    proc.rank = rank;
    return proc;
}

static const pmix_value_t *get(pmix_rank_t rank, const char *key, pmix_data_type_t type)
{
    pmix_proc_t proc = peer(rank);
    pmix_value_t *value = NULL;
    require(PMIx_Get(&proc, key, NULL, 0, &value) == PMIX_SUCCESS && value->type == type, key);
    return value;
}

static pmix_status_t fence(const pmix_proc_t *procs, size_t count, bool collects)
{
    pmix_info_t info = {.key = PMIX_COLLECT_DATA, .value = {PMIX_BOOL, {.flag = collects}}};
    return PMIx_Fence(procs, count, &info, 1);
}

static char *text_of(pmix_rank_t rank, unsigned round)
{
    char *text = NULL;
    require(asprintf(&text, "%0*u/%u", (int)number, rank, round) > 0, "asprintf");
    return text;
}

static void put(const char *key, unsigned round)
{
    pmix_value_t value = {PMIX_STRING, {.string = text_of(self.rank, round)}};
    require(PMIx_Put(PMIX_GLOBAL, key, &value) == PMIX_SUCCESS, "put");
    require(PMIx_Commit() == PMIX_SUCCESS, "commit");
    free(value.data.string);
}

static void check(pmix_rank_t rank, const char *key, unsigned round)
{
    char *expected = text_of(rank, round);
    require(strcmp(get(rank, key, PMIX_STRING)->data.string, expected) == 0, "comparing");
    free(expected);
}

static void exchange(bool collects)
{
    put("test.key", 0);
    require(fence(NULL, 0, collects) == PMIX_SUCCESS, "fence");
    for (pmix_rank_t step = 0; step < size && step < 8; step++)
        check((self.rank + step) % size, "test.key", 0);
}

static void collect(void)
{
    exchange(true);
}

static void direct(void)
{
    exchange(false);
}

/* Each rank brings NUMBER MiB to the fence. */
static void bulk(void)
{
    size_t bytes = (size_t)number << 20;
    char *data = malloc(bytes);
    require(data && getrandom(data, 1 << 20, 0) > 0, "making data");
    for (size_t done = 1 << 20; done < bytes; done += 1 << 20)
        memcpy(data + done, data, 1 << 20); /* too far apart to be compressed */
    pmix_value_t value = {PMIX_BYTE_OBJECT, {.bo = {data, bytes}}};
    require(PMIx_Put(PMIX_REMOTE, "test.bulk", &value) == PMIX_SUCCESS, "put");
    free(data);
    require(PMIx_Commit() == PMIX_SUCCESS && fence(NULL, 0, true) == PMIX_SUCCESS, "fence");
}

/* Rank 0 asks before the last rank has anything to give. */
static void early_get(void)
{
    if (self.rank == size - 1) {
        usleep(300000);
        put("test.key", 0);
    }
    if (self.rank == 0)
        check(size - 1, "test.key", 0);
}

/* The odd and the even ranks each go through their own fences, at their own pace. */
static void subsets(void)
{
    pmix_proc_t *members = calloc(size, sizeof *members);
    size_t count = 0;
    for (pmix_rank_t rank = self.rank % 2; rank < size; rank += 2)
        members[count++] = peer(rank);
    for (unsigned round = 0; round < 5 + 10 * (self.rank % 2); round++) {
        char key[32];
        snprintf(key, sizeof key, "test.round%u", round);
        put(key, round);
        require(fence(members, count, round % 3 != 2) == PMIX_SUCCESS, "subset fence");
        for (size_t i = 0; i < count && round % 3 != 2; i++)
            check(members[i].rank, key, round);
    }
    free(members);
}

static void leave(void)
{
    printf("%u of %u\n", self.rank, size);
    require(PMIx_Finalize(NULL, 0) == PMIX_SUCCESS, "finalize");
    exit(0);
}

/* The last rank leaves. With NUMBER it has put data, and without it has not. */
static void get_from_the_gone(void)
{
    pmix_proc_t last = peer(size - 1);
    pmix_value_t *value;
    if (self.rank == last.rank && number)
        put("test.key", 0);
    if (self.rank == 0) {
        usleep(300000);
        if (number)
            check(last.rank, "test.key", 0);
        else
            require(PMIx_Get(&last, "test.key", NULL, 0, &value) != PMIX_SUCCESS, "refusing");
    }
    leave();
}

/* With NUMBER, the others begin once it has gone, and name every rank in a second fence. */
static void fence_without_the_last(void)
{
    pmix_proc_t all[] = {peer(0), peer(1), peer(size - 1)};
    if (self.rank == size - 1)
        leave();
    usleep(number * 1000);
    require(fence(NULL, 0, false) == PMIX_ERR_PARTIAL_SUCCESS, "a partial fence");
    require(!number || fence(all, 3, true) == PMIX_ERR_PARTIAL_SUCCESS, "a fence of named ranks");
    require(!number || fence(all, 2, true) == PMIX_SUCCESS, "a fence of the others");
    leave();
}

static void fence_in_vain(void)
{
    pmix_info_t info = {.key = PMIX_TIMEOUT, .value = {PMIX_INT, {.integer = 1}}};
    if (self.rank == 0)
        require(PMIx_Fence(NULL, 0, &info, 1) == PMIX_ERR_TIMEOUT, "timing out");
    else
        sleep(2);
    leave();
}

static void describe(void)
{
    printf("rank %u host %s node %u local %u/%u peers %s app %u next %s\n", self.rank,
           get(self.rank, PMIX_HOSTNAME, PMIX_STRING)->data.string,
           get(self.rank, PMIX_NODEID, PMIX_UINT32)->data.uint32,
           get(self.rank, PMIX_LOCAL_RANK, PMIX_UINT16)->data.uint16,
           get(PMIX_RANK_WILDCARD, PMIX_LOCAL_SIZE, PMIX_UINT32)->data.uint32,
           get(PMIX_RANK_WILDCARD, PMIX_LOCAL_PEERS, PMIX_STRING)->data.string,
           get(self.rank, PMIX_APPNUM, PMIX_UINT32)->data.uint32,
           get((self.rank + 1) % size, PMIX_HOSTNAME, PMIX_STRING)->data.string);
}

static void show_binding(void)
{
    const char *xml = get(PMIX_RANK_WILDCARD, PMIX_HWLOC_XML_V2, PMIX_STRING)->data.string;
    require(strstr(xml, "<topology"), "finding the topology");
    printf("cpus %s locality %s\n", get(self.rank, PMIX_CPUSET, PMIX_STRING)->data.string,
           get(self.rank, PMIX_LOCALITY_STRING, PMIX_STRING)->data.string);
}

static void abort_job(void)
{
    if (self.rank == size - 1)
        PMIx_Abort((int)number, "out of\ncheese", NULL, 0);
    pause();
}

static void write_log(void)
{
    pmix_info_t line = {.key = PMIX_LOG_STDERR, .value = {PMIX_STRING, {.string = "logged\n"}}};
    require(PMIx_Log(&line, 1, NULL, 0) == PMIX_SUCCESS, "log");
}

static const struct {
    const char *name;
    void (*play)(void);
} scenes[] = {
    {"collect", collect},
    {"direct", direct},
    {"bulk", bulk},
    {"early-get", early_get},
    {"subsets", subsets},
    {"get-from-the-gone", get_from_the_gone},
    {"fence-without-the-last", fence_without_the_last},
    {"fence-in-vain", fence_in_vain},
    {"describe", describe},
    {"binding", show_binding},
    {"abort", abort_job},
    {"log", write_log},
};

static size_t find_scene(const char *name)
{
    for (size_t i = 0; i < sizeof scenes / sizeof *scenes; i++)
        if (strcmp(name, scenes[i].name) == 0)
            return i;
    fprintf(stderr, "pmix_client: there is no scene %s\n", name);
    exit(2);
}

int main(int argc, char **argv)
{
    size_t scene = find_scene(argc > 1 ? argv[1] : "collect");
    require(PMIx_Init(&self, NULL, 0) == PMIX_SUCCESS, "init");
    size = get(PMIX_RANK_WILDCARD, PMIX_JOB_SIZE, PMIX_UINT32)->data.uint32;
    number = argc > 2 ? (unsigned)strtoul(argv[2], NULL, 10) : 0;
    scenes[scene].play();
    require(fence(NULL, 0, false) == PMIX_SUCCESS, "the last fence");
    leave();
}
