#include "orted/iof/writer.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

#include "opal/event/mailbox.h"

#define FULL_BYTES ((size_t)512 << 10)

struct writer {
    writer_fn *write;
    void *write_arg;
    watch_fn *on_change;
    void *arg;
    struct mailbox *mailbox;
    pthread_t thread;
    bool has_thread;
    struct bytebuf writing; /* the thread's own */

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t has_work;
    struct bytebuf filling;
    bool is_busy, must_stop, wants_room, wants_idle;
    int error;
};

static void notify(struct writer *writer, bool *wanted)
{
    if (*wanted)
        mailbox_post(writer->mailbox, writer->on_change, writer->arg);
    *wanted = false;
}

static void fail(struct writer *writer, int error)
{
    writer->error = error;
    writer->filling.size = 0;
    notify(writer, &(bool){true});
}

/* Called with the lock, which it gives up while it writes. */
static void write_once(struct writer *writer)
{
    struct bytebuf empty = writer->writing;
    writer->writing = writer->filling;
    writer->filling = empty;
    writer->filling.size = 0;
    writer->is_busy = true;
    notify(writer, &writer->wants_room);
    pthread_mutex_unlock(&writer->lock);

    pthread_setcancelstate(PTHREAD_CANCEL_ENABLE, NULL);
    bool ok = writer->write(writer->write_arg, writer->writing.data, writer->writing.size);
    int error = errno;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL);

    pthread_mutex_lock(&writer->lock);
    writer->is_busy = false;
    if (!ok)
        fail(writer, error);
}

static void *run(void *arg)
{
    struct writer *writer = arg;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL);
    pthread_mutex_lock(&writer->lock);
    while (!writer->must_stop) {
        if (writer->filling.size > 0) {
            write_once(writer);
        } else {
            notify(writer, &writer->wants_idle);
            pthread_cond_wait(&writer->has_work, &writer->lock);
        }
    }
    pthread_mutex_unlock(&writer->lock);
    return NULL;
}

struct bytebuf *writer_begin(struct writer *writer)
{
    pthread_mutex_lock(&writer->lock);
    return &writer->filling;
}

void writer_commit(struct writer *writer)
{
    if (!writer->has_thread && !writer->error) {
        int error = pthread_create(&writer->thread, NULL, run, writer);
        writer->has_thread = error == 0;
        if (error)
            fail(writer, error);
    }
    if (writer->error)
        writer->filling.size = 0;
    pthread_mutex_unlock(&writer->lock);
    pthread_cond_signal(&writer->has_work);
}

bool writer_is_full(struct writer *writer)
{
    pthread_mutex_lock(&writer->lock);
    bool is_full = writer->wants_room = writer->filling.size >= FULL_BYTES;
    pthread_mutex_unlock(&writer->lock);
    return is_full;
}

bool writer_is_idle(struct writer *writer)
{
    pthread_mutex_lock(&writer->lock);
    bool has_work = writer->wants_idle = writer->is_busy || writer->filling.size > 0;
    pthread_mutex_unlock(&writer->lock);
    return !has_work;
}

int writer_error(struct writer *writer)
{
    pthread_mutex_lock(&writer->lock);
    int error = writer->error;
    pthread_mutex_unlock(&writer->lock);
    return error;
}

struct writer *writer_create(writer_fn *write, void *write_arg, watch_fn *on_change, void *arg,
                             struct error *err)
{
    struct mailbox *mailbox = mailbox_create(err);
    if (!mailbox)
        return NULL;
    struct writer *writer = xmalloc(sizeof *writer);
    *writer = (struct writer){.write = write,
                              .write_arg = write_arg,
                              .on_change = on_change,
                              .arg = arg,
                              .mailbox = mailbox,
                              .lock = PTHREAD_MUTEX_INITIALIZER,
                              .has_work = PTHREAD_COND_INITIALIZER};
    return writer;
}

void writer_destroy(struct writer *writer)
{
    if (!writer)
        return;
    if (writer->has_thread) {
        pthread_mutex_lock(&writer->lock);
        writer->must_stop = true;
        if (writer->is_busy)
            pthread_cancel(writer->thread);
        pthread_mutex_unlock(&writer->lock);
        pthread_cond_signal(&writer->has_work);
        pthread_join(writer->thread, NULL);
    }
    mailbox_destroy(writer->mailbox);
    bytebuf_clear(&writer->filling);
    bytebuf_clear(&writer->writing);
    free(writer);
}
