#include "orted/sensor/tally.h"

#include <stdlib.h>
#include <string.h>

#include "opal/dss/registry.h"
#include "opal/util/bytebuf.h"
#include "orted/proto/inspect.h"

/* Counters of 32 and 64 bits look alike. One that falls from the top quarter of either range has
 * wrapped, and any other was reset. */
static uint64_t tally_difference(uint64_t before, uint64_t now)
{
    if (now >= before || before >= UINT64_MAX / 4 * 3)
        return now - before;
    return before <= UINT32_MAX && before >= UINT32_MAX / 4 * 3 ? (uint32_t)(now - before) : now;
}

/* The counters of a new reading, while they are matched with the old ones. */
struct update {
    const struct tally *old;
    size_t next_old;
    struct bytebuf counters, readings;
};

/* Mostly they come in the same order as before. */
static const struct orted_counter *find_old(struct update *update,
                                            const struct orted_counter *wanted)
{
    const struct orted_node_sample *old = &update->old->sample;
    for (size_t tries = 0; tries < old->counter_count; tries++) {
        const struct orted_counter *each = &old->counters[update->next_old++ % old->counter_count];
        if (strcmp(each->device, wanted->device) == 0 && strcmp(each->name, wanted->name) == 0 &&
            strcmp(each->kind, wanted->kind) == 0)
            return each;
    }
    return NULL;
}

static void add_counter(struct update *update, const char *kind, const char *device,
                        const char *name, uint64_t reading)
{
    struct orted_counter counter = {
        xstrdup(kind), xstrdup(device ? device : ""), xstrdup(name ? name : ""), 0, 0, false};
    const struct orted_counter *old = find_old(update, &counter);
    counter.is_gauge = strcmp(counter.name, "ios_in_progress") == 0;
    if (counter.is_gauge) {
        counter.total = counter.difference = reading;
    } else if (old) {
        counter.difference =
            tally_difference(update->old->readings[old - update->old->sample.counters], reading);
        counter.total = old->total + counter.difference;
    }
    bytebuf_add(&update->counters, &counter, sizeof counter);
    bytebuf_add(&update->readings, &reading, sizeof reading);
}

/* The table that describes a device's record also names its counters. */
static void add_device(struct update *update, const char *kind, const char *device,
                       const char *list, const void *stats)
{
    const struct dss_field *field = dss_find_type(DSS_NODE_STATS)->record->fields;
    while (strcmp(field->name, list) != 0)
        field++;
    const struct dss_record *record = field->record;
    for (field = record->fields; field < record->fields + record->field_count; field++)
        if (field->type == DSS_UINT64)
            add_counter(update, kind, device, field->name,
                        *(const uint64_t *)((const char *)stats + field->offset));
}

static void add_port(struct update *update, const struct dss_port_stats *port)
{
    char *device = xasprintf("%s/%u", port->device, port->port);
    add_device(update, "port", device, "ports", port);
    for (size_t i = 0; i < port->error_count; i++)
        add_counter(update, "port", device, port->errors[i].name, port->errors[i].value);
    free(device);
}

void tally_add(struct tally *tally, struct dss_node_stats *stats, double time)
{
    struct update update = {.old = tally};
    for (size_t i = 0; i < stats->disk_count; i++)
        add_device(&update, "disk", stats->disks[i].name, "disks", &stats->disks[i]);
    for (size_t i = 0; i < stats->interface_count; i++)
        add_device(&update, "interface", stats->interfaces[i].name, "interfaces",
                   &stats->interfaces[i]);
    for (size_t i = 0; i < stats->port_count; i++)
        add_port(&update, &stats->ports[i]);

    double interval = tally->time > 0 ? time - tally->time : 0;
    struct tally next = {{*stats, (struct orted_counter *)update.counters.data,
                          update.readings.size / sizeof(uint64_t), interval,
                          tally->sample.total_interval + interval},
                         (uint64_t *)update.readings.data,
                         time};
    *stats = (struct dss_node_stats){0};
    tally_clear(tally);
    *tally = next;
}

void tally_restart(struct tally *tally)
{
    tally->sample.total_interval = 0;
    for (size_t i = 0; i < tally->sample.counter_count; i++)
        if (!tally->sample.counters[i].is_gauge)
            tally->sample.counters[i].total = 0;
}

void tally_clear(struct tally *tally)
{
    dss_free_record(&node_sample_record, &tally->sample);
    free(tally->readings);
    *tally = (struct tally){0};
}
