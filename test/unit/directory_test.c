/* What becomes of names between jobs. A tree of one daemon hands each reply straight back. */
#include "orted/coll/directory.h"
#include "test/unit/support.h"

enum { NO_REPLY = 255 };

static char key[] = "key", value[] = "value", job_name[] = "job";
static uint32_t zero;
static struct directory directory;
static struct job jobs[2];
static struct team teams[2];
static uint8_t last_status[2];

static void on_reply(void *arg, const struct envelope *envelope, union message *message)
{
    last_status[message->job] = message->names.status;
}

static int set_up(void **state)
{
    static const struct tree_handlers handlers = {on_reply, NULL};
    struct tree *tree = tree_create((struct shape){1, 1}, ROOT_DAEMON, &handlers, NULL);
    for (uint32_t id = 0; id < ARRAY_LEN(jobs); id++) {
        jobs[id] = (struct job){
            .plan = {.id = id, .name = job_name, .map = {.daemons = &zero, .node_count = 1}},
            .size = 1,
            .node_of = &zero};
        teams[id] = (struct team){.tree = tree, .job = &jobs[id]};
    }
    return 0;
}

static int tear_down(void **state)
{
    directory_forget_job(&directory, &teams[0]);
    directory_forget_job(&directory, &teams[1]);
    directory_clear(&directory);
    tree_destroy(teams[0].tree);
    return 0;
}

static uint8_t ask(uint32_t job, struct msg_names request)
{
    request.job = job;
    request.names = &(struct name){.key = key, .text = value};
    request.count = 1;
    last_status[job] = NO_REPLY;
    directory_serve(&directory, &teams[job], &request);
    return last_status[job];
}

static uint8_t publish(uint32_t job, uint8_t range, uint8_t persistence)
{
    return ask(job, (struct msg_names){.range = range, .persistence = persistence});
}

static uint8_t look_up(uint32_t job, uint32_t awaited)
{
    return ask(job, (struct msg_names){.action = NAME_LOOK_UP, .awaited = awaited});
}

static uint8_t unpublish(uint32_t job)
{
    return ask(job, (struct msg_names){.action = NAME_UNPUBLISH});
}

static void a_name_wakes_another_job_and_ends_with_its_own(void **state)
{
    assert_int_equal(look_up(1, 1), NO_REPLY);
    assert_int_equal(publish(0, NAME_FOR_ALL, NAME_WITH_JOB), NAME_OK);
    assert_int_equal(last_status[1], NAME_OK);
    directory_forget_job(&directory, &teams[0]);
    assert_int_equal(look_up(1, 0), NAME_NOT_FOUND);
}

static void a_lasting_name_is_anybodys_once_its_job_has_gone(void **state)
{
    assert_int_equal(publish(0, NAME_FOR_ALL, NAME_FOR_EVER), NAME_OK);
    assert_int_equal(publish(1, NAME_FOR_ALL, NAME_FOR_EVER), NAME_TAKEN);
    assert_int_equal(unpublish(1), NAME_NOT_FOUND);
    directory_forget_job(&directory, &teams[0]);
    assert_int_equal(look_up(1, 0), NAME_OK);
    assert_int_equal(publish(1, NAME_FOR_ALL, NAME_UNTIL_READ), NAME_OK);
    assert_int_equal(look_up(1, 0), NAME_OK);
    assert_int_equal(look_up(1, 0), NAME_NOT_FOUND);
}

static void a_jobs_private_name_is_not_seen_by_another(void **state)
{
    assert_int_equal(publish(0, NAME_FOR_JOB, NAME_FOR_EVER), NAME_OK);
    assert_int_equal(look_up(1, 0), NAME_NOT_FOUND);
    assert_int_equal(publish(1, NAME_FOR_JOB, NAME_FOR_EVER), NAME_OK);
}

static void a_job_that_has_gone_uses_up_no_name(void **state)
{
    assert_int_equal(look_up(0, 1), NO_REPLY);
    directory_forget_job(&directory, &teams[0]);
    assert_int_equal(publish(1, NAME_FOR_ALL, NAME_UNTIL_READ), NAME_OK);
    assert_int_equal(look_up(1, 0), NAME_OK);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_name_wakes_another_job_and_ends_with_its_own),
        TEST(a_lasting_name_is_anybodys_once_its_job_has_gone),
        TEST(a_jobs_private_name_is_not_seen_by_another),
        TEST(a_job_that_has_gone_uses_up_no_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
