#include <pthread.h>

#include "opal/event/mailbox.h"
#include "test/unit/support.h"

enum { THREADS = 8, LETTERS = 5000 };

struct letter {
    struct sender *sender;
};

static struct sender {
    pthread_t thread;
    struct mailbox *mailbox;
    struct letter letters[LETTERS];
    size_t arrived;
} senders[THREADS];
static size_t total_arrived;
static pthread_t loop_thread;

static void on_letter(void *arg)
{
    const struct letter *letter = arg;
    assert_true(pthread_equal(pthread_self(), loop_thread));
    assert_ptr_equal(letter, &letter->sender->letters[letter->sender->arrived++]);
    total_arrived++;
}

static void *post_letters(void *arg)
{
    struct sender *sender = arg;
    for (size_t i = 0; i < LETTERS; i++) {
        sender->letters[i].sender = sender;
        mailbox_post(sender->mailbox, on_letter, &sender->letters[i]);
    }
    return NULL;
}

static void letters_of_many_threads_reach_the_loop_once_and_in_order(void **state)
{
    struct mailbox *mailbox = mailbox_create(NULL);
    loop_thread = pthread_self();
    for (struct sender *sender = senders; sender < senders + THREADS; sender++) {
        sender->mailbox = mailbox;
        assert_int_equal(pthread_create(&sender->thread, NULL, post_letters, sender), 0);
    }
    RUN_LOOP_UNTIL(total_arrived == (size_t)THREADS * LETTERS);
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(senders[i].thread, NULL);
    mailbox_destroy(mailbox);
}

static void count_call(void *arg)
{
    ++*(int *)arg;
}

static void a_letter_is_delivered_early_or_dropped_but_never_repeated(void **state)
{
    int calls = 0;
    struct mailbox *mailbox = mailbox_create(NULL);
    mailbox_post(mailbox, count_call, &calls);
    assert_int_equal(calls, 0);
    mailbox_deliver(mailbox);
    assert_int_equal(calls, 1);
    run_loop_for(0);
    mailbox_post(mailbox, count_call, &calls);
    mailbox_destroy(mailbox);
    run_loop_for(0);
    assert_int_equal(calls, 1);
}

static void a_timer_fires_once_at_its_latest_time_unless_cancelled(void **state)
{
    static int calls;
    struct watch *timer = watch_timer(count_call, &calls);
    watch_after(timer, 100);
    watch_after(timer, 0.001);
    RUN_LOOP_UNTIL(calls == 1);
    assert_false(watch_is_pending(timer));
    watch_after(timer, 0.001);
    watch_enable(timer, false);
    run_loop_for(0.01);
    assert_int_equal(calls, 1);
    watch_destroy(timer);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(letters_of_many_threads_reach_the_loop_once_and_in_order),
        cmocka_unit_test(a_letter_is_delivered_early_or_dropped_but_never_repeated),
        cmocka_unit_test(a_timer_fires_once_at_its_latest_time_unless_cancelled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
