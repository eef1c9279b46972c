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

static pmix_status_t publish(const char *key, int number, pmix_data_range_t range,
                             pmix_persistence_t persistence)
{
    pmix_info_t info[] = {info_of(key, &number, PMIX_INT),
                          info_of(PMIX_RANGE, &range, PMIX_DATA_RANGE),
                          info_of(PMIX_PERSISTENCE, &persistence, PMIX_PERSIST)};
    return PMIx_Publish(info, 3);
}

static void offer(const char *key, int number, pmix_persistence_t persistence)
{
    EXPECT(publish(key, number, PMIX_RANGE_SESSION, persistence) == PMIX_SUCCESS);
}

static pmix_status_t look_up_all(pmix_pdata_t *data, size_t count, int seconds)
{
    pmix_info_t info[] = {info_of(PMIX_WAIT, &(int){0}, PMIX_INT),
                          info_of(PMIX_TIMEOUT, &seconds, PMIX_INT)};
    return PMIx_Lookup(data, count, info, seconds ? 2 : 0);
}

/* Gives the number, or the error. With 0 seconds it does not wait. */
static int look_up(const char *key, int seconds)
{
    pmix_pdata_t data = {0};
    snprintf(data.key, sizeof data.key, "%s", key);
    pmix_status_t status = look_up_all(&data, 1, seconds);
    return status == PMIX_SUCCESS ? data.value.data.integer : status;
}

static void wait_for_names(void)
{
    pmix_pdata_t data[] = {{.key = "number"}, {.key = "bytes"}};
    pmix_info_t bytes = info_of("bytes", &(pmix_byte_object_t){"a\0b", 3}, PMIX_BYTE_OBJECT);
    if (self.rank == 1) {
        offer("number", 5, PMIX_PERSIST_APP);
        usleep(100000);
        EXPECT(PMIx_Publish(&bytes, 1) == PMIX_SUCCESS);
    }
    EXPECT(look_up_all(data, 2, 20) == PMIX_SUCCESS);
    EXPECT(data[0].value.data.integer == 5 && data[0].proc.rank == 1);
    EXPECT(strcmp(data[0].proc.nspace, self.nspace) == 0);
    EXPECT(data[1].value.data.bo.size == 3 && memcmp(data[1].value.data.bo.bytes, "a\0b", 3) == 0);
}

static void wait_in_vain(void)
{
    EXPECT(look_up("none", 0) == PMIX_ERR_NOT_FOUND);
    EXPECT(look_up("none", 1) == PMIX_ERR_TIMEOUT);
}

static void read_once(void)
{
    offer("ticket", 1, PMIX_PERSIST_FIRST_READ);
    EXPECT(look_up("ticket", 20) == 1);
    meet();
    EXPECT(look_up("ticket", 0) == PMIX_ERR_NOT_FOUND);
}

static void own_names(void)
{
    if (self.rank == 0)
        offer("first", 1, PMIX_PERSIST_INDEF);
    if (self.rank == 1)
        offer("second", 2, PMIX_PERSIST_INDEF);
    meet();
    EXPECT(publish("first", 3, PMIX_RANGE_SESSION, PMIX_PERSIST_APP) == PMIX_ERR_DUPLICATE_KEY);
    if (self.rank == 1)
        EXPECT(PMIx_Unpublish(NULL, NULL, 0) == PMIX_SUCCESS);
    meet();
    EXPECT(look_up("first", 0) == 1 && look_up("second", 0) == PMIX_ERR_NOT_FOUND);
}

static void name_ends_with_rank(void)
{
    if (self.rank == 1) {
        offer("brief", 1, PMIX_PERSIST_PROC);
        offer("lasting", 2, PMIX_PERSIST_APP);
    }
    meet();
    while (self.rank != 1 && look_up("brief", 0) == 1)
        usleep(1000);
    EXPECT(look_up("lasting", 0) == 2);
}

static void on_found(pmix_status_t status, pmix_pdata_t *data, size_t count, void *arg)
{
}

static void leave_while_waiting(void)
{
    pmix_info_t info = info_of(PMIX_WAIT, &(bool){true}, PMIX_BOOL);
    EXPECT(PMIx_Lookup_nb((char *[]){"none", NULL}, &info, 1, on_found, NULL) == PMIX_SUCCESS);
    meet();
}

/* Ranks 0 and 1 share a node. */
static void ranges(void)
{
    if (self.rank == 0) {
        EXPECT(publish("key", 2, PMIX_RANGE_GLOBAL, PMIX_PERSIST_APP) == PMIX_SUCCESS);
        EXPECT(publish("key", 1, PMIX_RANGE_LOCAL, PMIX_PERSIST_APP) == PMIX_SUCCESS);
        EXPECT(publish("key", 0, PMIX_RANGE_PROC_LOCAL, PMIX_PERSIST_APP) == PMIX_SUCCESS);
    }
    meet();
    EXPECT(look_up("key", 0) == (int)self.rank);
}

static void leave_names(void)
{
    offer("brief", 1, PMIX_PERSIST_APP);
    offer("lasting", 2, PMIX_PERSIST_SESSION);
}

static void inherit_names(void)
{
    EXPECT(look_up("lasting", 20) == 2);
    while (look_up("brief", 0) == 1)
        usleep(1000);
}

static void answer_pmi1(void)
{
    pmix_pdata_t data = {.key = "question"};
    pmix_info_t info[] = {info_of("answer", "because", PMIX_STRING),
                          info_of("words", "two words", PMIX_STRING),
                          info_of("number", &(int){1}, PMIX_INT)};
    EXPECT(look_up_all(&data, 1, 20) == PMIX_SUCCESS && strcmp(data.value.data.string, "why") == 0);
    EXPECT(PMIx_Publish(info, 3) == PMIX_SUCCESS);
}

static pmix_status_t construct(const char *name, uint32_t first, uint32_t second, size_t *id)
{
    pmix_proc_t members[] = {proc_of(first), proc_of(second)};
    pmix_info_t info = info_of(PMIX_GROUP_ASSIGN_CONTEXT_ID, &(bool){true}, PMIX_BOOL);
    pmix_info_t *results = NULL;
    size_t count = 0;
    pmix_status_t status = PMIx_Group_construct(name, members, 2, &info, 1, &results, &count);
    for (size_t i = 0; i < count; i++)
        if (strcmp(results[i].key, PMIX_GROUP_CONTEXT_ID) == 0)
            *id = results[i].value.data.size;
    return status;
}

/* Of four ranks, the even and the odd form a group each, and compare the ids that they got. */
static void groups(void)
{
    const char *name = self.rank % 2 ? "odd" : "even";
    pmix_pdata_t ids[] = {{.key = "0"}, {.key = "1"}, {.key = "2"}, {.key = "3"}};
    size_t id = 0;
    EXPECT(construct(name, self.rank % 2, self.rank % 2 + 2, &id) == PMIX_SUCCESS && id != 0);
    pmix_info_t ours = info_of(ids[self.rank].key, &id, PMIX_SIZE);
    EXPECT(PMIx_Publish(&ours, 1) == PMIX_SUCCESS && look_up_all(ids, 4, 20) == PMIX_SUCCESS);
    EXPECT(ids[self.rank ^ 2].value.data.size == id && ids[self.rank ^ 1].value.data.size != id);
    EXPECT(PMIx_Group_destruct(name, NULL, 0) == PMIX_SUCCESS);
}

static void group_without_the_last(void)
{
    if (self.rank == 0)
        EXPECT(construct("pair", 0, last, &(size_t){0}) != PMIX_SUCCESS);
}

static pmix_status_t query(char *key, pmix_info_t **answers)
{
    pmix_query_t question = {.keys = (char *[]){key, NULL}};
    return PMIx_Query_info(&question, 1, answers, &(size_t){0});
}

static void queries(void)
{
    pmix_info_t *answers;
    pmix_value_t *set;
    pmix_proc_t other = proc_of(last - self.rank);
    EXPECT(query(PMIX_QUERY_NUM_PSETS, &answers) == PMIX_SUCCESS && answers->value.data.size == 2);
    EXPECT(query(PMIX_QUERY_PSET_NAMES, &answers) == PMIX_SUCCESS);
    EXPECT(strcmp(answers->value.data.string, "sea,air") == 0);
    EXPECT(query(PMIX_QUERY_QUEUE_LIST, &answers) == PMIX_ERR_NOT_SUPPORTED);
    EXPECT(PMIx_Get(&other, PMIX_PSET_NAME, NULL, 0, &set) == PMIX_SUCCESS);
    EXPECT(strcmp(set->data.string, other.rank == 0 ? "sea" : "air") == 0);
}

static pmix_status_t order(uint32_t rank, pmix_info_t what)
{
    pmix_proc_t target = proc_of(rank);
    return PMIx_Job_control(&target, 1, &what, 1, NULL, NULL);
}

static pmix_info_t the_signal(int number)
{
    return info_of(PMIX_JOB_CTRL_SIGNAL, &number, PMIX_INT);
}

static void on_signal(int number)
{
    events_heard++;
}

static void signal_ranks(uint32_t target)
{
    bool is_target = target == self.rank || target == PMIX_RANK_WILDCARD;
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_RESTART}, NULL);
    meet();
    if (self.rank == last)
        EXPECT(order(target, the_signal(SIGUSR1)) == PMIX_SUCCESS);
    while (is_target && !events_heard)
        usleep(1000);
    meet();
    EXPECT(events_heard == is_target);
}

static void signal_one(void)
{
    signal_ranks(1);
}

static void signal_all(void)
{
    signal_ranks(PMIX_RANK_WILDCARD);
}

static void bad_orders(void)
{
    EXPECT(order(last + 1, the_signal(SIGTERM)) == PMIX_ERR_BAD_PARAM);
    EXPECT(order(0, the_signal(1000)) == PMIX_ERR_BAD_PARAM);
    EXPECT(order(0, info_of(PMIX_JOB_CTRL_RESTART, "1", PMIX_STRING)) == PMIX_ERR_NOT_SUPPORTED);
}

static void end_the_first(const char *how)
{
    meet();
    if (self.rank == last)
        order(0, info_of(how, &(bool){true}, PMIX_BOOL));
    pause();
}

static void kill_the_first(void)
{
    end_the_first(PMIX_JOB_CTRL_KILL);
}

static void terminate_the_first(void)
{
    end_the_first(PMIX_JOB_CTRL_TERMINATE);
}

static void on_monitored(pmix_status_t status, pmix_info_t *info, size_t count, void *arg,
                         pmix_release_cbfunc_t release, void *release_arg)
{
    EXPECT(status == PMIX_SUCCESS);
}

/* Rank 1 beats for longer than its period, and then stops. */
static void heartbeat(void)
{
    pmix_info_t monitor = {.key = PMIX_MONITOR_HEARTBEAT}, beat = {.key = PMIX_SEND_HEARTBEAT};
    pmix_info_t period = info_of(PMIX_MONITOR_HEARTBEAT_TIME, &(uint32_t){1}, PMIX_UINT32);
    monitor.value = (pmix_value_t){PMIX_BOOL, {.flag = true}};
    listen_for(PMIX_MONITOR_HEARTBEAT_ALERT);
    if (self.rank == 1)
        PMIx_Process_monitor_nb(&monitor, PMIX_MONITOR_HEARTBEAT_ALERT, &period, 1, on_monitored,
                                NULL);
    for (int i = 0; i < 12 && self.rank == 1; i++) {
        usleep(100000);
        PMIx_Process_monitor_nb(&beat, PMIX_SUCCESS, NULL, 0, NULL, NULL);
    }
    meet();
    EXPECT(events_heard == 0);
    if (self.rank != 1)
        await_event(1, 0);
    meet();
    EXPECT(events_heard <= 1);
}

static const struct {
    const char *name;
    void (*play)(void);
} scenes[] = {
    {"event-for-all", event_for_all},
    {"event-for-one", event_for_one},
    {"death", death},
    {"wait-for-names", wait_for_names},
    {"wait-in-vain", wait_in_vain},
    {"read-once", read_once},
    {"own-names", own_names},
    {"name-ends-with-rank", name_ends_with_rank},
    {"leave-while-waiting", leave_while_waiting},
    {"ranges", ranges},
    {"leave-names", leave_names},
    {"inherit-names", inherit_names},
    {"answer-pmi1", answer_pmi1},
    {"groups", groups},
    {"group-without-the-last", group_without_the_last},
    {"queries", queries},
    {"kill", kill_the_first},
    {"terminate", terminate_the_first},
    {"signal-one", signal_one},
    {"signal-all", signal_all},
    {"bad-orders", bad_orders},
    {"heartbeat", heartbeat},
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
