/* Queries, with this file's quotactl in place of the C library's. */
#include "orted/sensor/query.h"

#include <semaphore.h>
#include <sys/quota.h>
#include <time.h>

#include "orted/sensor/query_batch.h"
#include "test/unit/support.h"

#define HANGING_USER 4321

static const struct query_factors factors = {1, 1};
static struct {
    int command, user, error;
    char device[256];
} kernel;
static sem_t recovery;

int quotactl(int command, const char *device, int user, caddr_t address)
{
    if (user == HANGING_USER)
        return sem_wait(&recovery);
    kernel.command = command;
    kernel.user = user;
    snprintf(kernel.device, sizeof kernel.device, "%s", device);
    struct dqblk quota = {.dqb_bhardlimit = 1ULL << 40,
                          .dqb_bsoftlimit = 2000,
                          .dqb_curspace = 3 << 20,
                          .dqb_ihardlimit = 40,
                          .dqb_isoftlimit = 30,
                          .dqb_curinodes = 20,
                          .dqb_btime = (uint64_t)time(NULL) + 1000,
                          .dqb_itime = (uint64_t)time(NULL) - 5};
    memcpy(address, &quota, sizeof quota);
    errno = kernel.error;
    return errno ? -1 : 0;
}

static void assert_answer(const char *query, const char *expected)
{
    struct query_answer answer = query_run(query, &factors);
    assert_owned_text(answer.text, expected);
    assert_false(answer.is_error);
}

static void assert_refused(const char *query, const char *part)
{
    struct query_answer answer = query_run(query, &factors);
    assert_true(answer.is_error);
    assert_contains(answer.text, part);
    free(answer.text);
}

static void each_type_of_quota_has_its_field_and_unit(void **state)
{
    assert_answer("quota[type=harddata][dir=/][user=0]", "1099511627776kb");
    assert_answer("quota[type=softdata][dir=/][user=0]", "2000kb");
    assert_answer("quota[type=currdata][dir=/][user=0]", "3072kb");
    assert_answer("quota[type=hardfile,dir=/,user=0]", "40");
    assert_answer("quota[type=softfile,dir=/][user=0]", "30");
    assert_answer("quota[user=0][dir=/][type=currfile]", "20");
    assert_answer("quota[type=timefile][dir=/][user=0]", "0");
    struct query_answer left = query_run("quota[type=timedata][dir=/][user=0]", &factors);
    assert_in_range(strtol(left.text, NULL, 10), 990, 1000);
    free(left.text);
}

static void the_kernel_is_asked_about_the_user_and_the_file_system(void **state)
{
    assert_answer("quota[type=currfile][dir=/proc/self/fd][user=1234]", "20");
    assert_int_equal((unsigned)kernel.command, QCMD((unsigned)Q_GETQUOTA, USRQUOTA));
    assert_int_equal(kernel.user, 1234);
    assert_string_equal(kernel.device, "proc");
    assert_answer("quota[type=currfile][dir=/proc/..][user=root]", "20");
    assert_int_equal(kernel.user, 0);
    assert_string_not_equal(kernel.device, "proc");
}

static void the_errors_of_quota_are_told_apart(void **state)
{
    assert_refused("quota[type=currfile][dir=/]", "missing parameter: ");
    assert_refused("quota[type=currfile][dir=/][dir=/]", "bad parameter: ");
    assert_refused("quota[type=some][dir=/][user=0]", "bad parameter: \"some\"");
    assert_refused("quota[type=currfile][dir=here][user=0]", "bad parameter: \"here\"");
    assert_refused("quota[type=currfile][dir=/proc/none][user=0]", "no such object: /proc/none");
    assert_refused("quota[type=currfile][dir=/][user=no one]", "no such object: user no one");
    kernel.error = ESRCH;
    assert_refused("quota[type=currfile][dir=/][user=0]", "no such object: ");
    kernel.error = EPERM;
    assert_refused("quota[type=currfile][dir=/][user=0]", "system failure: ");
    kernel.error = 0;
}

static void keep_answers(void *arg, struct query_answer *answers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        strv_take(arg, answers[i].text);
    free(answers);
}

static void a_query_that_hangs_holds_up_neither_the_loop_nor_the_others(void **state)
{
    struct strv queries = {0}, answers = {0};
    strv_split(&queries, "quota[type=currfile][dir=/][user=4321] size[file=/dev/null] x", " ");
    sem_init(&recovery, 0, 0);
    query_batch_start(&queries, factors, 1, keep_answers, &answers);
    strv_clear(&queries);
    RUN_LOOP_UNTIL(answers.count > 0);
    assert_items(&answers, "system failure: no answer within 1 s|0kb|unknown query: x");
    sem_post(&recovery);
    run_loop_for(0.05);
    assert_int_equal(answers.count, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_type_of_quota_has_its_field_and_unit),
        cmocka_unit_test(the_kernel_is_asked_about_the_user_and_the_file_system),
        cmocka_unit_test(the_errors_of_quota_are_told_apart),
        cmocka_unit_test(a_query_that_hangs_holds_up_neither_the_loop_nor_the_others),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
