/* Event plugins that misbehave. A test links this file under each one's name. */
#include <dlfcn.h>
#include <orted/event.h>
#include <unistd.h>

#define BASE(text)                                                   \
    {                                                                \
        .name = (text), .interface_version = EVENT_INTERFACE_VERSION \
    }

static void *create_nothing(const struct event_host *host, struct error *err)
{
    (void)host, (void)err;
    static char state;
    return &state;
}

static bool destroy_nothing(void *sink, struct error *err)
{
    (void)sink, (void)err;
    return true;
}

static bool report_never(void *sink, const struct orted_event *event, bool is_last,
                         struct error *err)
{
    (void)sink, (void)event, (void)is_last, (void)err;
    while (pause() < 0)
        continue;
    return true;
}

static bool report_failure(void *sink, const struct orted_event *event, bool is_last,
                           struct error *err)
{
    (void)sink, (void)event, (void)is_last;
    return error_set(err, "out of ink");
}

const struct event_component event_future_component = {
    .base = {.name = "future", .interface_version = EVENT_INTERFACE_VERSION + 1},
};
const struct event_component event_stuck_component = {BASE("stuck"), 0, create_nothing,
                                                      report_never, destroy_nothing};
const struct event_component event_dry_component = {BASE("dry"), 0, create_nothing, report_failure,
                                                    destroy_nothing};

/* Feeds the ovni plugin as a job does that spawns for days: an hour passes between any two events,
 * and all ranks get one pid. */
static const struct event_component *ovni;

static const char *aged_setting(const struct event_host *host, const char *name)
{
    (void)host, (void)name;
    return "aged";
}

static void *create_aged(const struct event_host *host, struct error *err)
{
    static const struct event_host own = {.setting = aged_setting};
    ovni = dlsym(dlopen(host->setting(host, "event_aged_ovni"), RTLD_NOW), "event_ovni_component");
    return ovni->create(&own, err);
}

static bool report_aged(void *sink, const struct orted_event *event, bool is_last,
                        struct error *err)
{
    static int hours;
    struct orted_event aged = *event;
    aged.time += 3600.0 * hours++;
    if (aged.type == ORTED_RANK_START)
        aged.rank_start.pid = 77;
    return ovni->report(sink, &aged, is_last, err);
}

static bool destroy_aged(void *sink, struct error *err)
{
    return ovni->destroy(sink, err);
}

const struct event_component event_aged_component = {BASE("aged"), 0, create_aged, report_aged,
                                                     destroy_aged};
