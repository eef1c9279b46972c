#include "opal/event/loop.h"

#include <event2/event.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "opal/util/alloc.h"

struct watch {
    struct event *event;
    watch_fn *fn;
    void *arg;
};

static struct event_base *the_base;

static struct event_base *base(void)
{
    if (!the_base) {
        struct event_config *config = must_have(event_config_new());
        event_config_set_flag(config, EVENT_BASE_FLAG_NOLOCK | EVENT_BASE_FLAG_IGNORE_ENV |
                                          EVENT_BASE_FLAG_NO_CACHE_TIME);
        the_base = must_have(event_base_new_with_config(config));
        event_config_free(config);
    }
    return the_base;
}

void loop_run(void)
{
    event_base_loop(base(), EVLOOP_NO_EXIT_ON_EMPTY);
}

void loop_stop(void)
{
    event_base_loopbreak(base());
}

void loop_discard(void)
{
    if (the_base)
        event_base_free(the_base);
    the_base = NULL;
}

double loop_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void on_event(evutil_socket_t fd, short what, void *arg)
{
    const struct watch *watch = arg;
    watch->fn(watch->arg);
}

static struct watch *create(int fd, short what, watch_fn *fn, void *arg)
{
    struct watch *watch = xmalloc(sizeof *watch);
    *watch = (struct watch){must_have(event_new(base(), fd, what, on_event, watch)), fn, arg};
    return watch;
}

struct watch *watch_readable(int fd, watch_fn *fn, void *arg)
{
    return create(fd, EV_READ | EV_PERSIST, fn, arg);
}

struct watch *watch_writable(int fd, watch_fn *fn, void *arg)
{
    return create(fd, EV_WRITE | EV_PERSIST, fn, arg);
}

struct watch *watch_timer(watch_fn *fn, void *arg)
{
    return create(-1, 0, fn, arg);
}

void watch_destroy(struct watch *watch)
{
    if (watch)
        event_free(watch->event);
    free(watch);
}

void watch_enable(struct watch *watch, bool enabled)
{
    if (enabled)
        event_add(watch->event, NULL);
    else
        event_del(watch->event);
}

bool watch_is_pending(const struct watch *watch)
{
    return event_pending(watch->event, EV_READ | EV_WRITE | EV_TIMEOUT, NULL);
}

void watch_after(struct watch *watch, double seconds)
{
    time_t whole = (time_t)seconds;
    struct timeval delay = {whole, (suseconds_t)((seconds - (double)whole) * 1e6)};
    event_add(watch->event, &delay);
}

void watch_trigger(struct watch *watch)
{
    event_active(watch->event, EV_TIMEOUT, 0);
}

static struct {
    int fd;
    struct watch *watch;
    signal_fn *fn;
} caught;

static void on_signal(void *arg)
{
    struct signalfd_siginfo info;
    if (read(caught.fd, &info, sizeof info) == sizeof info)
        caught.fn(arg, &info);
}

/* A signalfd, because libevent serves signals for one base only, and libpmix has its own. */
void loop_catch_signals(const sigset_t *signals, signal_fn *fn, void *arg)
{
    sigprocmask(SIG_BLOCK, signals, NULL);
    caught.fd = signalfd(-1, signals, SFD_NONBLOCK | SFD_CLOEXEC);
    caught.fn = fn;
    caught.watch = watch_readable(caught.fd, on_signal, arg);
    watch_enable(caught.watch, true);
}
