#include "orted/sensor/query_batch.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/eventfd.h>

#include "opal/event/loop.h"
#include "opal/util/files.h"
#include "orted/sensor/query_parts.h"

#define MAX_THREADS 8 /* so that some queries may hang without holding up the others */

/* A thread cannot be called back from a hung file system, so whoever leaves last frees this. */
struct batch {
    struct strv queries;
    struct query_factors factors;
    int bell;

    struct watch *rung, *deadline; /* the loop's alone */
    struct error failure;
    query_batch_fn *fn;
    void *arg;

    pthread_mutex_t lock;
    struct query_answer *answers; /* NULL once they were handed over */
    size_t begun, answered, holders;
};

static void unlock_and_leave(struct batch *batch)
{
    bool is_last = --batch->holders == 0;
    pthread_mutex_unlock(&batch->lock);
    if (!is_last)
        return;
    pthread_mutex_destroy(&batch->lock);
    strv_clear(&batch->queries);
    free(batch);
}

static void *work(void *arg)
{
    struct batch *batch = arg;
    pthread_mutex_lock(&batch->lock);
    while (batch->answers && batch->begun < batch->queries.count) {
        size_t index = batch->begun++;
        pthread_mutex_unlock(&batch->lock);
        struct query_answer answer = query_run(batch->queries.items[index], &batch->factors);
        pthread_mutex_lock(&batch->lock);
        if (batch->answers)
            batch->answers[index] = answer;
        else
            free(answer.text);
        if (batch->answers && ++batch->answered == batch->queries.count)
            eventfd_write(batch->bell, 1);
    }
    unlock_and_leave(batch);
    return NULL;
}

static void hand_over(void *arg)
{
    struct batch *batch = arg;
    pthread_mutex_lock(&batch->lock);
    struct query_answer *answers = batch->answers;
    batch->answers = NULL;
    pthread_mutex_unlock(&batch->lock);
    for (size_t i = 0; i < batch->queries.count; i++)
        if (!answers[i].text)
            answers[i] = (struct query_answer){xstrdup(batch->failure.text), true};
    watch_destroy(batch->rung);
    watch_destroy(batch->deadline);
    fd_close(&batch->bell);
    batch->fn(batch->arg, answers, batch->queries.count);
    pthread_mutex_lock(&batch->lock);
    unlock_and_leave(batch);
}

/* Returns whether any has started; else it sets errno. */
static bool start_threads(struct batch *batch)
{
    size_t count = 0;
    pthread_mutex_lock(&batch->lock);
    for (pthread_t thread; count < batch->queries.count && count < MAX_THREADS; count++) {
        errno = pthread_create(&thread, NULL, work, batch);
        if (errno)
            break;
        pthread_detach(thread);
    }
    batch->holders += count;
    pthread_mutex_unlock(&batch->lock);
    return count > 0;
}

void query_batch_start(const struct strv *queries, struct query_factors factors, double patience,
                       query_batch_fn *fn, void *arg)
{
    struct batch *batch = xmalloc(sizeof *batch);
    *batch = (struct batch){.factors = factors,
                            .deadline = watch_timer(hand_over, batch),
                            .fn = fn,
                            .arg = arg,
                            .answers = xcalloc(queries->count, sizeof *batch->answers),
                            .holders = 1};
    strv_add_all(&batch->queries, queries);
    pthread_mutex_init(&batch->lock, NULL);
    batch->bell = eventfd(0, EFD_CLOEXEC);
    if (batch->bell < 0 || !start_threads(batch)) {
        error_errno(&batch->failure, QUERY_FAILED "cannot start to answer");
        watch_trigger(batch->deadline);
        return;
    }
    error_set(&batch->failure, QUERY_FAILED "no answer within %g s", patience);
    batch->rung = watch_readable(batch->bell, hand_over, batch);
    watch_enable(batch->rung, true);
    watch_after(batch->deadline, patience);
}
