/* ortectl stats: the nodes' load and memory, and the counters of their devices. */
#include "orted/tools/ctl/commands.h"
#include "orted/tools/ctl/roots.h"
#include "orted/tools/ctl/table.h"

static const struct column node_columns[] = {
    {"NODE", "name", CELL_TEXT, 0},
    {"STATE", "state", CELL_TEXT, 0},
    {"LOAD1", "load1", CELL_HUNDREDTHS, 0},
    {"LOAD5", "load5", CELL_HUNDREDTHS, 0},
    {"LOAD15", "load15", CELL_HUNDREDTHS, 0},
    {"MEMORY", "memory_total", CELL_SIZE, 0},
    {"FREE", "memory_free", CELL_SIZE, 0},
    {"BUFFERED", "memory_buffered", CELL_SIZE, 0},
    {"CACHED", "memory_cached", CELL_SIZE, 0},
    {"MAPPED", "memory_mapped", CELL_SIZE, 0},
    {"SWAP", "swap_total", CELL_SIZE, 0},
    {"SWAPFREE", "swap_free", CELL_SIZE, 0},
    {0},
};

static const struct column counter_columns[] = {
    {"NODE", "node", CELL_TEXT, 0},
    {"KIND", "kind", CELL_TEXT, 0},
    {"DEVICE", "device", CELL_TEXT, 0},
    {"COUNTER", "name", CELL_TEXT, 0},
    {"TOTAL", "total", CELL_WHOLE, 0},
    {"SECONDS", "total_interval", CELL_HUNDREDTHS, 0},
    {"DIFFERENCE", "difference", CELL_WHOLE, 0},
    {"INTERVAL", "interval", CELL_HUNDREDTHS, 0},
    {0},
};

static json_t *json_of_counter(const struct orted_counter *counter)
{
    return json_pack("{so so so sI sI sb}", "kind", json_of_text(counter->kind), "device",
                     json_of_text(counter->device), "name", json_of_text(counter->name), "total",
                     (json_int_t)counter->total, "difference", (json_int_t)counter->difference,
                     "gauge", counter->is_gauge);
}

static json_t *json_of_sample(const struct orted_node_sample *sample)
{
    const struct dss_node_stats *stats = &sample->stats;
    const struct {
        const char *key;
        uint64_t bytes;
    } sizes[] = {
        {"memory_total", stats->memory_total},
        {"memory_free", stats->memory_free},
        {"memory_buffered", stats->memory_buffered},
        {"memory_cached", stats->memory_cached},
        {"memory_mapped", stats->memory_mapped},
        {"swap_total", stats->swap_total},
        {"swap_free", stats->swap_free},
        {"swap_cached", stats->swap_cached},
    };
    json_t *counters = json_array();
    for (size_t i = 0; i < sample->counter_count; i++)
        json_array_append_new(counters, json_of_counter(&sample->counters[i]));
    json_t *json = json_pack("{sf sf sf sf sf so}", "load1", stats->load1, "load5", stats->load5,
                             "load15", stats->load15, "interval", sample->interval,
                             "total_interval", sample->total_interval, "counters", counters);
    for (size_t i = 0; i < ARRAY_LEN(sizes); i++)
        json_object_set_new(json, sizes[i].key, json_integer((json_int_t)sizes[i].bytes));
    return json;
}

static json_t *json_of_node(const struct census_node *node)
{
    const char *state = node->has_answered ? "up" : node->is_lost ? "lost" : "silent";
    json_t *json = json_pack("{so ss}", "name", json_of_text(node->name), "state", state);
    if (node->has_answered)
        json_object_update_new(json, json_of_sample(&node->sample));
    return json;
}

static const char *device_of(const json_t *counter)
{
    return json_string_value(json_object_get(counter, "device"));
}

static void add_counter_rows(json_t *rows, const json_t *node, bool shows_all)
{
    size_t i;
    json_t *counters = json_object_get(node, "counters"), *counter, *moved = json_object();
    json_array_foreach(counters, i, counter)
    {
        if (json_integer_value(json_object_get(counter, "total")) != 0)
            json_object_set_new(moved, device_of(counter), json_true());
    }
    json_array_foreach(counters, i, counter)
    {
        if (!shows_all && !json_object_get(moved, device_of(counter)))
            continue;
        json_object_set(counter, "node", json_object_get(node, "name"));
        json_object_set(counter, "interval", json_object_get(node, "interval"));
        json_object_set(counter, "total_interval", json_object_get(node, "total_interval"));
        json_array_append(rows, counter);
    }
    json_decref(moved);
}

static void print_tables(const json_t *nodes, double interval, bool shows_all)
{
    json_t *rows = json_array();
    for (size_t i = 0; i < json_array_size(nodes); i++)
        add_counter_rows(rows, json_array_get(nodes, i), shows_all);
    table_print(node_columns, nodes);
    putchar('\n');
    if (json_array_size(rows) > 0)
        table_print(counter_columns, rows);
    else
        puts("No counter has moved; --all shows them.");
    if (interval > 0)
        printf("\nThe counters are read every %g s.\n", interval);
    else
        puts("\nThe counters are read only when asked.");
    json_decref(rows);
}

static void show(const struct invocation *call, const struct msg_census *census)
{
    json_t *nodes = json_array();
    for (size_t i = 0; i < census->node_count; i++)
        json_array_append_new(nodes, json_of_node(&census->nodes[i]));
    if (call->as_json)
        json_print(stdout, json_pack("{sf sO}", "interval", census->interval, "nodes", nodes));
    else
        print_tables(nodes, census->interval, call->shows_all);
    json_decref(nodes);
}

bool command_stats(const struct invocation *call, struct error *err)
{
    struct msg_ask ask = {.probe.wants = PROBE_NODE,
                          .host = (char *)call->host,
                          .clears_counters = call->clears,
                          .sets_interval = call->sets_interval,
                          .interval = call->interval};
    struct msg_census census = {0};
    bool ok = roots_ask_one(call->pid, &ask, &census, err);
    if (ok)
        show(call, &census);
    message_free(MSG_CENSUS, &census);
    return ok;
}
