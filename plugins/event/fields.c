#include "plugins/event/fields.h"

#define LOG_VERSION 1

static void put(json_t *object, const char *name, json_t *value)
{
    json_object_set_new(object, name, value ? value : json_null());
}

static void put_count(json_t *object, const char *name, uint64_t count)
{
    put(object, name, json_integer(count > INT64_MAX ? INT64_MAX : (json_int_t)count));
}

static void put_if_known(json_t *object, const char *name, json_int_t number, bool is_known)
{
    put(object, name, is_known ? json_integer(number) : NULL);
}

static void put_job_start(json_t *out, const struct orted_event *event)
{
    const struct orted_job_start *job = &event->job_start;
    put_count(out, "version", LOG_VERSION);
    put_count(out, "size", job->size);
    put_if_known(out, "parent", job->parent, job->parent != 0);
    put_if_known(out, "submitter", job->submitter, job->submitter > 0);
    put(out, "command", json_of_texts(job->command.items, job->command.count));
    put(out, "hosts", json_of_texts(job->hosts.items, job->hosts.count));
}

static void put_rank(json_t *out, uint32_t rank, uint32_t program, pid_t pid)
{
    put_count(out, "rank", rank);
    put_count(out, "program", program);
    put_if_known(out, "pid", pid, pid > 0);
}

static void put_rank_start(json_t *out, const struct orted_event *event)
{
    const struct orted_rank_start *rank = &event->rank_start;
    put_rank(out, rank->rank, rank->program, rank->pid);
    put(out, "cpus", json_of_text(rank->cpus));
}

static void put_rank_exit(json_t *out, const struct orted_event *event)
{
    const struct orted_rank_exit *rank = &event->rank_exit;
    put_rank(out, rank->rank, rank->program, rank->pid);
    put_if_known(out, "exit", rank->status, rank->status >= 0);
    put_if_known(out, "signal", rank->signal, rank->signal != 0);
    put(out, "out_of_memory", json_boolean(rank->is_out_of_memory));
    put(out, "walltime", json_real(rank->walltime));
    put(out, "cput", json_real(rank->cput));
    put_count(out, "max_rss", rank->max_rss);
    put_count(out, "read_bytes", rank->read_bytes);
    put_count(out, "written_bytes", rank->written_bytes);
}

static void put_sample(json_t *out, const struct orted_event *event)
{
    const struct dss_proc_stats *total = &event->sample.total;
    put_rank(out, total->name.rank, total->program, total->pid);
    put(out, "command", json_of_text(total->command));
    put(out, "state", json_of_text((char[]){total->state, '\0'}));
    put(out, "cput", json_real(total->cpu_seconds));
    put(out, "cpu_percent", json_real(total->cpu_percent));
    put_count(out, "rss", total->rss);
    put_count(out, "max_rss", total->peak_rss);
    put_if_known(out, "pss", (json_int_t)total->pss, total->pss != 0);
    put_count(out, "vsize", total->virtual_size);
    put_count(out, "max_vsize", total->peak_virtual_size);
    put_count(out, "read_bytes", total->read_bytes);
    put_count(out, "written_bytes", total->written_bytes);
    put_count(out, "threads", event->sample.thread_count);
    put(out, "priority", json_integer(total->priority));
    put_if_known(out, "last_cpu", total->last_cpu, total->last_cpu >= 0);
}

/* The object that `parent` has under that name, which is added if need be. */
static json_t *member(json_t *parent, const char *name)
{
    json_t *key = json_of_text(name);
    json_t *object = json_object_get(parent, json_string_value(key));
    if (!object) {
        object = json_object();
        put(parent, json_string_value(key), object);
    }
    json_decref(key);
    return object;
}

static json_t *differences_of(const struct orted_node_sample *node)
{
    json_t *kinds = json_object();
    for (size_t i = 0; i < node->counter_count; i++) {
        const struct orted_counter *counter = &node->counters[i];
        json_t *device = member(member(kinds, counter->kind), counter->device);
        put_count(device, counter->name, counter->difference);
    }
    return kinds;
}

static void put_node_sample(json_t *out, const struct orted_event *event)
{
    const struct dss_node_stats *node = &event->node_sample.stats;
    put(out, "load1", json_real(node->load1));
    put(out, "load5", json_real(node->load5));
    put(out, "load15", json_real(node->load15));
    put_count(out, "memory_total", node->memory_total);
    put_count(out, "memory_free", node->memory_free);
    put_count(out, "memory_buffered", node->memory_buffered);
    put_count(out, "memory_cached", node->memory_cached);
    put_count(out, "memory_mapped", node->memory_mapped);
    put_count(out, "swap_total", node->swap_total);
    put_count(out, "swap_free", node->swap_free);
    put_count(out, "swap_cached", node->swap_cached);
    put(out, "interval", json_real(event->node_sample.interval));
    put(out, "counters", differences_of(&event->node_sample));
}

static void put_limit_exceeded(json_t *out, const struct orted_event *event)
{
    const struct orted_limit_exceeded *limit = &event->limit_exceeded;
    put(out, "resource", json_of_text(limit->resource));
    put(out, "use", json_real(limit->use));
    put(out, "limit", json_real(limit->limit));
    put_if_known(out, "rank", limit->rank, limit->rank <= INT32_MAX);
}

static void put_job_end(json_t *out, const struct orted_event *event)
{
    put(out, "exit", json_integer(event->job_end.status));
    put(out, "walltime", json_real(event->job_end.walltime));
}

static void put_dropped(json_t *out, const struct orted_event *event)
{
    put_count(out, "count", event->dropped);
}

static const struct {
    const char *name;
    void (*put_own_fields)(json_t *out, const struct orted_event *event);
} types[] = {
    [ORTED_JOB_START] = {"job_start", put_job_start},
    [ORTED_RANK_START] = {"rank_start", put_rank_start},
    [ORTED_RANK_EXIT] = {"rank_exit", put_rank_exit},
    [ORTED_SAMPLE] = {"sample", put_sample},
    [ORTED_NODE_SAMPLE] = {"node_sample", put_node_sample},
    [ORTED_LIMIT_EXCEEDED] = {"limit_exceeded", put_limit_exceeded},
    [ORTED_NODE_LOST] = {"node_lost", NULL},
    [ORTED_JOB_END] = {"job_end", put_job_end},
    [ORTED_EVENTS_DROPPED] = {"events_dropped", put_dropped},
};

json_t *fields_of_event(const struct orted_event *event)
{
    if (event->type >= ARRAY_LEN(types))
        return NULL;
    json_t *out = must_have(json_object());
    put(out, "event", json_string(types[event->type].name));
    put(out, "time", json_real(event->time));
    if (event->job)
        put_count(out, "job", event->job);
    if (event->host)
        put(out, "host", json_of_text(event->host));
    if (types[event->type].put_own_fields)
        types[event->type].put_own_fields(out, event);
    if (event->text)
        put(out, "message", json_of_text(event->text));
    return out;
}
