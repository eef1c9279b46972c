/* pmix_services SCENE: a plain client of the services beyond wire-up. Each rank prints "ok". */
#include <pmix.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define EXPECT(condition) expect(condition, #condition, __LINE__)
#define OUR_EVENT (PMIX_EXTERNAL_ERR_BASE - 1)

static pmix_proc_t self;
static uint32_t last;
static atomic_int events_heard, event_rank, event_number;

static void expect(bool holds, const char *text, int line)
{
    if (holds)
        return;
    fprintf(stderr, "rank %u, line %d: %s\n", self.rank, line, text);
    exit(1);
}

static pmix_info_t info_of(const char *key, const void *value, pmix_data_type_t type)
{
    pmix_info_t info = {0};
    PMIx_Info_load(&info, key, value, type);
    return info;
}

static pmix_proc_t proc_of(uint32_t rank)
{
    pmix_proc_t proc = self;
    proc.rank = rank;
    return proc;
}

static void meet(void)
{
    EXPECT(PMIx_Fence(NULL, 0, NULL, 0) == PMIX_SUCCESS);
}

static void on_event(size_t id, pmix_status_t code, const pmix_proc_t *source, pmix_info_t *info,
                     size_t count, pmix_info_t *results, size_t result_count,
                     pmix_event_notification_cbfunc_fn_t done, void *arg)
{
    event_rank = (int)source->rank;
    for (size_t i = 0; i < count; i++) {
        if (strcmp(info[i].key, "number") == 0)
            event_number = info[i].value.data.integer;
        if (strcmp(info[i].key, PMIX_EVENT_AFFECTED_PROC) == 0)
            event_number = (int)info[i].value.data.proc->rank;
    }
    events_heard++;
    done(PMIX_EVENT_ACTION_COMPLETE, NULL, 0, NULL, NULL, arg);
}

static void listen_for(pmix_status_t code)
{
    EXPECT(PMIx_Register_event_handler(&code, 1, NULL, 0, on_event, NULL, NULL) >= 0);
    meet();
}

static void await_event(uint32_t rank, int number)
{
    while (!events_heard)
        usleep(1000);
    EXPECT(event_rank == (int)rank && event_number == number);
}

static void raise_event(pmix_data_range_t range, const pmix_info_t *info, size_t count)
{
    pmix_status_t status = PMIx_Notify_event(OUR_EVENT, &self, range, info, count, NULL, NULL);
    EXPECT(status == PMIX_SUCCESS || status == PMIX_OPERATION_SUCCEEDED);
}

static void event_for_all(void)
{
    pmix_info_t info = info_of("number", &(int){42}, PMIX_INT);
    listen_for(OUR_EVENT);
    if (self.rank == 1)
        raise_event(PMIX_RANGE_NAMESPACE, &info, 1);
    else
        await_event(1, 42);
    meet();
    EXPECT(events_heard <= 1);
}

static void event_for_one(void)
{
    pmix_proc_t target = proc_of(0);
    pmix_info_t info[] = {info_of("number", &(int){7}, PMIX_INT),
                          info_of(PMIX_EVENT_CUSTOM_RANGE, &target, PMIX_PROC)};
    listen_for(OUR_EVENT);
    if (self.rank == last)
        raise_event(PMIX_RANGE_CUSTOM, info, 2);
    if (self.rank == 0)
        await_event(last, 7);
    meet();
    EXPECT(self.rank == last || events_heard == (self.rank == 0));
}

static void death(void)
{
    listen_for(PMIX_ERR_PROC_TERM_WO_SYNC);
    if (self.rank == 1)
        raise(SIGKILL);
    await_event(1, 1);
}

static const struct {
    const char *name;
    void (*play)(void);
} scenes[] = {
    {"event-for-all", event_for_all},
    {"event-for-one", event_for_one},
    {"death", death},
};

int main(int argc, char **argv)
{
    pmix_value_t *size;
    EXPECT(argc == 2 && PMIx_Init(&self, NULL, 0) == PMIX_SUCCESS);
    pmix_proc_t job = proc_of(PMIX_RANK_WILDCARD);
    EXPECT(PMIx_Get(&job, PMIX_JOB_SIZE, NULL, 0, &size) == PMIX_SUCCESS);
    last = size->data.uint32 - 1;
    for (size_t i = 0; i < sizeof scenes / sizeof *scenes; i++) {
        if (strcmp(scenes[i].name, argv[1]) == 0) {
            scenes[i].play();
            puts("ok");
        }
    }
    return PMIx_Finalize(NULL, 0) != PMIX_SUCCESS;
}
