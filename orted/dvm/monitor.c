#include "orted/dvm/monitor.h"

#include <stdlib.h>
#include <sys/param.h>

#include "opal/event/loop.h"
#include "orted/dvm/sweep.h"
#include "orted/job/settings.h"

#define INTERVAL_FOR_SINKS 10.0

struct tally *monitor_note(struct monitor *monitor, uint32_t daemon, struct dss_node_stats *stats)
{
    if (!monitor->tallies)
        monitor->tallies = xcalloc(monitor->daemon->roster.host_count, sizeof *monitor->tallies);
    struct tally *tally = &monitor->tallies[daemon];
    tally_add(tally, stats, loop_now());
    hub_report(monitor->hub, 0,
               (struct orted_event){.type = ORTED_NODE_SAMPLE,
                                    .host = (char *)daemon_name(monitor->daemon, daemon),
                                    .node_sample = tally->sample});
    return tally;
}

double monitor_interval(const struct monitor *monitor)
{
    if (monitor->chosen_interval > 0 || !(hub_wants(monitor->hub, 0) & EVENT_WANTS_NODES))
        return monitor->chosen_interval;
    return setting_text("sample_interval") ? setting_seconds("sample_interval")
                                           : INTERVAL_FOR_SINKS;
}

static void on_readings(void *arg, uint32_t daemon, struct msg_readings *readings)
{
    monitor_note(arg, daemon, &readings->node);
}

static void on_swept(void *arg)
{
    struct monitor *monitor = arg;
    sweep_destroy(monitor->sweep);
    monitor->sweep = NULL;
    monitor_review(monitor);
}

static void on_timer(void *arg)
{
    static const struct sweep_handlers handlers = {on_readings, on_swept};
    struct monitor *monitor = arg;
    struct idset daemons = {0};
    if (monitor_interval(monitor) == 0)
        return;
    for (uint32_t id = 0; id < monitor->daemon->roster.host_count; id++)
        idset_add(&daemons, id);
    monitor->last_sweep = loop_now();
    monitor->sweep = sweep_start(monitor->daemon, &daemons,
                                 &(struct msg_probe){.wants = PROBE_NODE}, &handlers, monitor);
}

void monitor_review(struct monitor *monitor)
{
    double interval = monitor_interval(monitor);
    if (interval == 0 || monitor->sweep)
        return;
    if (!monitor->timer)
        monitor->timer = watch_timer(on_timer, monitor);
    watch_after(monitor->timer,
                monitor->last_sweep > 0 ? MAX(monitor->last_sweep + interval - loop_now(), 0) : 0);
}

void monitor_clear(struct monitor *monitor)
{
    sweep_destroy(monitor->sweep);
    watch_destroy(monitor->timer);
    for (size_t i = 0; monitor->tallies && i < monitor->daemon->roster.host_count; i++)
        tally_clear(&monitor->tallies[i]);
    free(monitor->tallies);
    *monitor = (struct monitor){.daemon = monitor->daemon, .hub = monitor->hub};
}
