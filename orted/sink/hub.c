#include "orted/sink/hub.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>
#include <utlist.h>

#include "opal/util/env.h"
#include "opal/util/text.h"
#include "orted/sink/sink.h"

const struct framework event_framework = {"event", EVENT_INTERFACE_VERSION,
                                          (const struct component *const[]){NULL}};

/* The settings that ask for a sink by themselves. */
static const struct {
    const char *setting, *component;
    bool is_flag, is_for_one_job;
} shorthands[] = {
    {"events", "jsonl", false, false},      {"prometheus", "prometheus", false, false},
    {"trace", "ovni", false, true},         {"report", "report", true, true},
    {"report_json", "report", false, true}, {"report_html", "report", false, true},
};

struct listener {
    struct audience *audience;
    const struct event_component *component;
    struct sink *sink;
    bool is_vital;
    struct listener *prev, *next;
};

static void tell_failure(const struct audience *audience, const char *name, const char *why,
                         bool is_vital)
{
    struct error err;
    error_set(&err, "the event plugin %s has failed: %s", name, why);
    audience->on_news(audience->arg, err.text, is_vital);
}

static void remove_listener(struct listener *listener)
{
    DL_DELETE(listener->audience->listeners, listener);
    sink_destroy(listener->sink);
    free(listener);
}

static void on_sink_end(void *arg, const char *failure)
{
    struct listener *listener = arg;
    struct audience *audience = listener->audience;
    if (failure)
        tell_failure(audience, listener->component->base.name, failure, listener->is_vital);
    remove_listener(listener);
    if (!audience->listeners)
        audience->on_news(audience->arg, NULL, false);
}

static void add_listener(struct audience *audience, const char *name, const struct strv *settings,
                         bool is_vital)
{
    struct error err;
    struct listener *listener = xmalloc(sizeof *listener);
    *listener = (struct listener){
        .audience = audience,
        .component = (const struct event_component *)component_find(&event_framework, name, &err),
        .is_vital = is_vital};
    struct sink_plan plan = {listener->component, settings,          audience->out_fd,
                             audience->err_fd,    !audience->family, is_vital};
    if (listener->component)
        listener->sink = sink_start(&plan, on_sink_end, listener, &err);
    if (listener->sink) {
        DL_APPEND(audience->listeners, listener);
        return;
    }
    free(listener);
    tell_failure(audience, name, err.text, is_vital);
}

static void list_vital(const struct audience *audience, const struct strv *settings,
                       struct strv *names)
{
    if (audience->out_fd >= 0)
        strv_add(names, "jsonl");
    for (size_t i = 0; i < ARRAY_LEN(shorthands); i++) {
        const char *value = env_get(settings, shorthands[i].setting);
        bool is_on = value && *value && (audience->family || !shorthands[i].is_for_one_job);
        if (is_on && shorthands[i].is_flag)
            text_to_bool(value, &is_on);
        if (is_on && !strv_contains(names, shorthands[i].component))
            strv_add(names, shorthands[i].component);
    }
}

void hub_join(struct hub *hub, struct audience *audience, const struct strv *settings)
{
    const char *list = env_get(settings, "event_plugins");
    struct strv names = {0}, others = {0};
    list_vital(audience, settings, &names);
    size_t vital = names.count;
    strv_split(&others, list ? list : "", ", ");
    for (size_t i = 0; i < others.count; i++)
        if (!strv_contains(&names, others.items[i]))
            strv_add(&names, others.items[i]);
    for (size_t i = 0; i < names.count; i++)
        add_listener(audience, names.items[i], settings, i < vital);
    audience->has_joined = true;
    DL_APPEND(hub->audiences, audience);
    strv_clear(&others);
    strv_clear(&names);
}

bool hub_close(struct audience *audience)
{
    for (struct listener *each = audience->listeners; each && !audience->is_closed;
         each = each->next)
        sink_close(each->sink);
    audience->is_closed = true;
    return audience->listeners != NULL;
}

void hub_leave(struct hub *hub, struct audience *audience)
{
    for (struct listener *each = audience->listeners, *next; each; each = next) {
        next = each->next;
        remove_listener(each);
    }
    if (audience->has_joined)
        DL_DELETE(hub->audiences, audience);
    audience->has_joined = false;
}

static const struct listener *listeners_for(const struct audience *audience, uint32_t family)
{
    bool hears = !family || !audience->family || audience->family == family;
    return hears && !audience->is_closed ? audience->listeners : NULL;
}

void hub_report(struct hub *hub, uint32_t family, struct orted_event event)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    hub->last_time = MAX(hub->last_time, (double)now.tv_sec + (double)now.tv_nsec / 1e9);
    event.time = hub->last_time;
    for (const struct audience *audience = hub->audiences; audience; audience = audience->next)
        for (const struct listener *each = listeners_for(audience, family); each; each = each->next)
            sink_put(each->sink, &event);
}

unsigned hub_wants(const struct hub *hub, uint32_t family)
{
    unsigned wants = 0;
    for (const struct audience *audience = hub->audiences; audience; audience = audience->next)
        for (const struct listener *each = listeners_for(audience, family); each; each = each->next)
            wants |= HUB_LISTENS | each->component->wants;
    return wants;
}
