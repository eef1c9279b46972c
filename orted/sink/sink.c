#include "orted/sink/sink.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "opal/event/loop.h"
#include "opal/util/env.h"
#include "opal/util/files.h"
#include "orted/sink/codec.h"

#define ROOM_FOR_SAMPLES ((size_t)8 << 20)
#define ROOM ((size_t)128 << 20)
#define PATIENCE 5.0
#define BRIEF_PATIENCE 2.0

struct sink {
    struct event_host host;
    const struct event_component *component;
    struct strv settings;
    int finished_fd;
    atomic_uint_fast64_t handled;
    atomic_bool is_abandoned;
    struct error failure; /* the thread's until it has finished */

    pthread_mutex_t lock; /* for the next four */
    pthread_cond_t changed;
    struct dss_buffer queue;
    struct orted_event gap; /* counts the events that found no room */
    bool is_closed, has_finished;

    /* The loop's. */
    pthread_t thread;
    sink_end_fn *on_end;
    void *arg;
    bool is_awaited;
    uint64_t handled_before;
    struct watch *finished, *patience;
};

static void release(struct sink *sink)
{
    fd_close(&sink->finished_fd);
    fd_close(&sink->host.out_fd);
    fd_close(&sink->host.err_fd);
    strv_clear(&sink->settings);
    dss_buffer_clear(&sink->queue);
    free(sink);
}

static const char *find_setting(const struct event_host *host, const char *name)
{
    const char *value = env_get(&((const struct sink *)host)->settings, name);
    return value && *value ? value : NULL;
}

/* Returns false when no more will come. */
static bool take_queue(struct sink *sink, struct dss_buffer *batch)
{
    pthread_mutex_lock(&sink->lock);
    while (sink->queue.size == 0 && !sink->is_closed)
        pthread_cond_wait(&sink->changed, &sink->lock);
    if (sink->gap.dropped)
        codec_pack(&sink->queue, &sink->gap);
    sink->gap.dropped = 0;
    *batch = sink->queue;
    sink->queue = (struct dss_buffer){0};
    pthread_mutex_unlock(&sink->lock);
    return batch->size > 0;
}

static bool feed(struct sink *sink, void *state)
{
    bool ok = true;
    for (struct dss_buffer batch; ok && take_queue(sink, &batch); dss_buffer_clear(&batch)) {
        while (ok && batch.cursor < batch.size && !sink->is_abandoned) {
            struct orted_event event;
            codec_unpack(&batch, &event);
            ok = sink->component->report(state, &event, batch.cursor == batch.size, &sink->failure);
            codec_free(&event);
            sink->handled++;
        }
    }
    return ok;
}

static void *run(void *arg)
{
    struct sink *sink = arg;
    error_set(&sink->failure, "it gave no reason");
    void *state = sink->component->create(&sink->host, &sink->failure);
    bool ok = state && feed(sink, state);
    if (state && sink->component->destroy(state, ok ? &sink->failure : &(struct error){""}) && ok)
        *sink->failure.text = '\0';

    pthread_mutex_lock(&sink->lock);
    bool is_ours = sink->is_abandoned;
    sink->has_finished = true;
    eventfd_write(sink->finished_fd, 1);
    pthread_mutex_unlock(&sink->lock);
    if (is_ours)
        release(sink);
    return NULL;
}

static void on_finished(void *arg)
{
    struct sink *sink = arg;
    watch_enable(sink->finished, false);
    watch_enable(sink->patience, false);
    sink->on_end(sink->arg, *sink->failure.text ? sink->failure.text : NULL);
}

static void on_patience_over(void *arg)
{
    struct sink *sink = arg;
    uint64_t handled = sink->handled;
    if (sink->is_awaited && handled != sink->handled_before) {
        sink->handled_before = handled;
        watch_after(sink->patience, PATIENCE);
        return;
    }
    watch_enable(sink->finished, false);
    sink->on_end(sink->arg, "it is too slow or stuck, so its last events are dropped");
}

struct sink *sink_start(const struct sink_plan *plan, sink_end_fn *on_end, void *arg,
                        struct error *err)
{
    struct sink *sink = xmalloc(sizeof *sink);
    *sink = (struct sink){.host = {find_setting, fcntl(plan->out_fd, F_DUPFD_CLOEXEC, 0),
                                   fcntl(plan->err_fd, F_DUPFD_CLOEXEC, 0), plan->serves_all_jobs},
                          .component = plan->component,
                          .finished_fd = eventfd(0, EFD_CLOEXEC),
                          .lock = PTHREAD_MUTEX_INITIALIZER,
                          .changed = PTHREAD_COND_INITIALIZER,
                          .gap.type = ORTED_EVENTS_DROPPED,
                          .on_end = on_end,
                          .arg = arg,
                          .is_awaited = plan->is_awaited};
    strv_add_all(&sink->settings, plan->settings);
    bool has_fds = sink->finished_fd >= 0 && (sink->host.out_fd >= 0 || plan->out_fd < 0) &&
                   (sink->host.err_fd >= 0 || plan->err_fd < 0);
    int error = has_fds ? pthread_create(&sink->thread, NULL, run, sink) : EMFILE;
    if (error) {
        errno = error;
        error_errno(err, "cannot start its thread");
        release(sink);
        return NULL;
    }
    sink->finished = watch_readable(sink->finished_fd, on_finished, sink);
    sink->patience = watch_timer(on_patience_over, sink);
    watch_enable(sink->finished, true);
    return sink;
}

void sink_put(struct sink *sink, const struct orted_event *event)
{
    bool is_sample = event->type == ORTED_SAMPLE || event->type == ORTED_NODE_SAMPLE;
    pthread_mutex_lock(&sink->lock);
    if (sink->queue.size < (is_sample ? ROOM_FOR_SAMPLES : ROOM))
        codec_pack(&sink->queue, event);
    else
        sink->gap.dropped++;
    sink->gap.time = event->time;
    pthread_cond_signal(&sink->changed);
    pthread_mutex_unlock(&sink->lock);
}

void sink_close(struct sink *sink)
{
    pthread_mutex_lock(&sink->lock);
    sink->is_closed = true;
    pthread_cond_signal(&sink->changed);
    pthread_mutex_unlock(&sink->lock);
    sink->handled_before = sink->handled;
    watch_after(sink->patience, sink->is_awaited ? PATIENCE : BRIEF_PATIENCE);
}

/* A thread that is stuck must not keep the reader of a client's pipe from seeing its end. */
static void disconnect(int fd)
{
    int null = fd >= 0 ? open("/dev/null", O_WRONLY | O_CLOEXEC) : -1;
    if (null >= 0)
        dup3(null, fd, O_CLOEXEC);
    fd_close(&null);
}

void sink_destroy(struct sink *sink)
{
    pthread_t thread = sink->thread;
    watch_destroy(sink->finished);
    watch_destroy(sink->patience);
    pthread_mutex_lock(&sink->lock);
    bool has_finished = sink->has_finished;
    if (!has_finished) {
        disconnect(sink->host.out_fd);
        disconnect(sink->host.err_fd);
    }
    sink->is_abandoned = sink->is_closed = true;
    pthread_cond_signal(&sink->changed);
    pthread_mutex_unlock(&sink->lock);
    if (!has_finished) {
        pthread_detach(thread);
        return;
    }
    pthread_join(thread, NULL);
    release(sink);
}
