/* The groups are the totals, one for each running job, and one for each node. */
#include "plugins/event/prometheus_metrics.h"

#include <ctype.h>
#include <string.h>

#include "plugins/event/prometheus_series.h"

// clang-format off
static const struct metric
    jobs_started = {"orted_jobs_started_total", "Jobs that started."},
    jobs_ended = {"orted_jobs_ended_total", "Jobs that ended or were refused."},
    jobs_running = {"orted_jobs_running", "Jobs that run now."},
    ranks_started = {"orted_ranks_started_total", "Ranks that started."},
    ranks_ended = {"orted_ranks_ended_total", "Ranks that ended, were lost or could not start."},
    ranks_running = {"orted_ranks_running", "Ranks that run now."},
    ranks_cpu = {"orted_cpu_seconds_total", "CPU time of the ranks that ended."},
    limits_exceeded = {"orted_limits_exceeded_total", "Limits that jobs passed."},
    nodes_lost = {"orted_nodes_lost_total", "Nodes that were lost."},
    events_dropped = {"orted_events_dropped_total", "Events that these figures miss."},
    job_ranks = {"orted_job_ranks", "Size of a running job."},
    rank_start = {"orted_rank_start_time_seconds", "When a running rank started, since 1970."},
    rank_cpu = {"orted_rank_cpu_seconds_total", "CPU time of a running rank."},
    rank_resident = {"orted_rank_resident_bytes", "Resident memory of a running rank."},
    rank_virtual = {"orted_rank_virtual_bytes", "Virtual memory of a running rank."},
    rank_threads = {"orted_rank_threads", "Threads of a running rank."};
// clang-format on

static const char *const results[] = {"{result=\"success\"}", "{result=\"failure\"}"};

struct number_text {
    char text[12];
};

static struct number_text text_of(uint32_t number)
{
    struct number_text result;
    snprintf(result.text, sizeof result.text, "%u", number);
    return result;
}

static json_t *totals_of(const json_t *metrics)
{
    return json_object_get(metrics, "totals");
}

static json_t *job_of(const json_t *metrics, const struct orted_event *event)
{
    return json_object_get(metrics, text_of(event->job).text);
}

/* Prometheus keeps the label "job" for itself. */
static char *rank_labels(const struct orted_event *event, uint32_t rank)
{
    return series_labels("job_id", text_of(event->job).text, "rank", text_of(rank).text, "host",
                         event->host ? event->host : "", NULL);
}

json_t *metrics_create(void)
{
    const struct metric plain[] = {jobs_started, jobs_running, ranks_started, ranks_running,
                                   ranks_cpu,    nodes_lost,   events_dropped};
    json_t *totals = json_object();
    for (size_t i = 0; i < ARRAY_LEN(plain); i++)
        series_set(totals, plain[i], "", 0);
    for (size_t i = 0; i < ARRAY_LEN(results); i++) {
        series_set(totals, jobs_ended, results[i], 0);
        series_set(totals, ranks_ended, results[i], 0);
    }
    return must_have(json_pack("{so}", "totals", totals));
}

static void on_job_start(json_t *metrics, const struct orted_event *event)
{
    const struct strv *command = &event->job_start.command;
    char *labels = series_labels("job_id", text_of(event->job).text, "program",
                                 command->count ? command->items[0] : "", NULL);
    json_t *job = json_object();
    series_set(job, job_ranks, labels, event->job_start.size);
    free(labels);
    json_object_set_new(metrics, text_of(event->job).text, job);
    series_add(totals_of(metrics), jobs_started, "", 1);
    series_add(totals_of(metrics), jobs_running, "", 1);
}

static void on_rank_start(json_t *metrics, const struct orted_event *event)
{
    series_add(totals_of(metrics), ranks_started, "", 1);
    json_t *job = job_of(metrics, event);
    if (!job)
        return;
    char *labels = rank_labels(event, event->rank_start.rank);
    series_set(job, rank_start, labels, event->time);
    free(labels);
    series_add(totals_of(metrics), ranks_running, "", 1);
}

static void on_sample(json_t *metrics, const struct orted_event *event)
{
    json_t *job = job_of(metrics, event);
    if (!job)
        return;
    const struct dss_proc_stats *total = &event->sample.total;
    char *labels = rank_labels(event, total->name.rank);
    series_set(job, rank_cpu, labels, total->cpu_seconds);
    series_set(job, rank_resident, labels, (double)total->rss);
    series_set(job, rank_virtual, labels, (double)total->virtual_size);
    series_set(job, rank_threads, labels, event->sample.thread_count);
    free(labels);
}

static void on_rank_exit(json_t *metrics, const struct orted_event *event)
{
    json_t *totals = totals_of(metrics), *job = job_of(metrics, event);
    series_add(totals, ranks_ended, results[event->rank_exit.status != 0], 1);
    series_add(totals, ranks_cpu, "", event->rank_exit.cput);
    if (!job)
        return;
    size_t running = series_count(job, rank_start);
    char *labels = rank_labels(event, event->rank_exit.rank);
    series_remove(job, labels);
    free(labels);
    if (series_count(job, rank_start) < running)
        series_add(totals, ranks_running, "", -1);
}

static void on_job_end(json_t *metrics, const struct orted_event *event)
{
    json_t *totals = totals_of(metrics), *job = job_of(metrics, event);
    series_add(totals, jobs_ended, results[event->job_end.status != 0], 1);
    if (!job)
        return;
    series_add(totals, jobs_running, "", -1);
    series_add(totals, ranks_running, "", -(double)series_count(job, rank_start));
    json_object_del(metrics, text_of(event->job).text);
}

static void set_node_gauges(json_t *node, const char *labels, const struct dss_node_stats *stats)
{
    const struct {
        struct metric metric;
        double value;
    } gauges[] = {
        {{"orted_node_load1", "Load over 1 minute."}, stats->load1},
        {{"orted_node_load5", "Load over 5 minutes."}, stats->load5},
        {{"orted_node_load15", "Load over 15 minutes."}, stats->load15},
        {{"orted_node_memory_bytes", "All memory."}, (double)stats->memory_total},
        {{"orted_node_memory_free_bytes", "Free memory."}, (double)stats->memory_free},
        {{"orted_node_memory_buffered_bytes", "Block buffers."}, (double)stats->memory_buffered},
        {{"orted_node_memory_cached_bytes", "The page cache."}, (double)stats->memory_cached},
        {{"orted_node_memory_mapped_bytes", "Mapped files."}, (double)stats->memory_mapped},
        {{"orted_node_swap_bytes", "All swap space."}, (double)stats->swap_total},
        {{"orted_node_swap_free_bytes", "Free swap space."}, (double)stats->swap_free},
        {{"orted_node_swap_cached_bytes", "Swap that is in memory."}, (double)stats->swap_cached},
    };
    for (size_t i = 0; i < ARRAY_LEN(gauges); i++)
        series_set(node, gauges[i].metric, labels, gauges[i].value);
}

/* Prometheus wants times in seconds. */
static void set_node_counter(json_t *node, const char *host, const struct orted_counter *counter)
{
    const char *unit = strrchr(counter->name, '_');
    bool is_ms = unit && strcmp(unit, "_ms") == 0;
    int length = (int)(strlen(counter->name) - (is_ms ? strlen(unit) : 0));
    char *name = xasprintf("orted_node_%s_%.*s%s%s", counter->kind, length, counter->name,
                           is_ms ? "_seconds" : "", counter->is_gauge ? "" : "_total");
    for (char *c = name; *c; c++) /* a port's counters have whatever names its driver chose */
        *c = isalnum((unsigned char)*c) ? *c : '_';
    char *labels = series_labels("host", host, "device", counter->device, NULL);
    series_set(node, (struct metric){name, "A device's counter, as the kernel keeps it."}, labels,
               (double)counter->total / (is_ms ? 1000 : 1));
    free(labels);
    free(name);
}

/* The group is made anew, so that devices that have gone leave nothing. */
static void on_node_sample(json_t *metrics, const struct orted_event *event)
{
    const struct orted_node_sample *sample = &event->node_sample;
    char *labels = series_labels("host", event->host, NULL);
    json_t *node = json_object();
    set_node_gauges(node, labels, &sample->stats);
    for (size_t i = 0; i < sample->counter_count; i++)
        set_node_counter(node, event->host, &sample->counters[i]);
    json_object_set_new(metrics, labels, node);
    free(labels);
}

static void on_node_lost(json_t *metrics, const struct orted_event *event)
{
    char *labels = series_labels("host", event->host, NULL);
    json_object_del(metrics, labels);
    free(labels);
    series_add(totals_of(metrics), nodes_lost, "", 1);
}

static void on_limit_exceeded(json_t *metrics, const struct orted_event *event)
{
    char *labels = series_labels("resource", event->limit_exceeded.resource, NULL);
    series_add(totals_of(metrics), limits_exceeded, labels, 1);
    free(labels);
}

static void on_events_dropped(json_t *metrics, const struct orted_event *event)
{
    series_add(totals_of(metrics), events_dropped, "", (double)event->dropped);
}

void metrics_apply(json_t *metrics, const struct orted_event *event)
{
    static void (*const handlers[])(json_t *, const struct orted_event *) = {
        [ORTED_JOB_START] = on_job_start,           [ORTED_RANK_START] = on_rank_start,
        [ORTED_RANK_EXIT] = on_rank_exit,           [ORTED_SAMPLE] = on_sample,
        [ORTED_NODE_SAMPLE] = on_node_sample,       [ORTED_LIMIT_EXCEEDED] = on_limit_exceeded,
        [ORTED_NODE_LOST] = on_node_lost,           [ORTED_JOB_END] = on_job_end,
        [ORTED_EVENTS_DROPPED] = on_events_dropped,
    };
    if (event->type < ARRAY_LEN(handlers))
        handlers[event->type](metrics, event);
}
