#include "orted/tools/ctl/snapshot.h"
#include "opal/util/log.h"

static json_t *json_of_state(char state)
{
    return json_of_text(state ? (char[]){state, '\0'} : NULL);
}

static json_t *json_of_threads(const struct dss_proc_stats *process)
{
    json_t *threads = json_array();
    for (size_t i = 0; i < process->thread_count; i++) {
        const struct dss_thread_stats *thread = &process->threads[i];
        json_array_append_new(
            threads, json_pack("{si so so sf si}", "tid", thread->tid, "name",
                               json_of_text(thread->name), "state", json_of_state(thread->state),
                               "cput", thread->cpu_seconds, "last_cpu", thread->last_cpu));
    }
    return threads;
}

static json_t *json_of_use(const struct dss_proc_stats *use, size_t threads, uint32_t wants)
{
    const struct {
        const char *key;
        json_t *value;
    } fields[] = {
        {"rank", json_integer(use->name.rank)},
        {"program", json_integer(use->program)},
        {"pid", json_integer(use->pid)},
        {"command", json_of_text(use->command)},
        {"state", json_of_state(use->state)},
        {"cput", json_real(use->cpu_seconds)},
        {"cpu_percent", json_real(use->cpu_percent)},
        {"priority", json_integer(use->priority)},
        {"last_cpu", use->last_cpu >= 0 ? json_integer(use->last_cpu) : json_null()},
        {"threads", json_integer((json_int_t)threads)},
        {"vsize", json_integer((json_int_t)use->virtual_size)},
        {"max_vsize", json_integer((json_int_t)use->peak_virtual_size)},
        {"rss", json_integer((json_int_t)use->rss)},
        {"max_rss", json_integer((json_int_t)use->peak_rss)},
        {"pss", wants & PROBE_PSS ? json_integer((json_int_t)use->pss) : json_null()},
        {"read_bytes", json_integer((json_int_t)use->read_bytes)},
        {"written_bytes", json_integer((json_int_t)use->written_bytes)},
        {"time",
         json_real((double)use->sample_time.tv_sec + (double)use->sample_time.tv_usec / 1e6)},
    };
    json_t *json = json_object();
    for (size_t i = 0; i < ARRAY_LEN(fields); i++)
        json_object_set_new(json, fields[i].key, fields[i].value);
    return json;
}

static int compare_pids(const void *a, const void *b)
{
    return ((const struct dss_proc_stats *)a)->pid - ((const struct dss_proc_stats *)b)->pid;
}

static json_t *json_of_processes(struct rank_reading *rank, uint32_t wants)
{
    json_t *processes = json_array();
    if (!rank->processes)
        return processes;
    qsort(rank->processes, rank->process_count, sizeof *rank->processes, compare_pids);
    for (size_t i = 0; i < rank->process_count; i++) {
        const struct dss_proc_stats *process = &rank->processes[i];
        json_t *json = json_of_use(process, process->thread_count, wants);
        json_object_set_new(json, "thread_list", json_of_threads(process));
        json_array_append_new(processes, json);
    }
    return processes;
}

static json_t *json_of_rank(struct rank_reading *rank, uint32_t wants)
{
    static const char *const phases[] = {
        [RANK_PLANNED] = "planned", [RANK_RUNNING] = "running", [RANK_ENDED] = "ended"};
    json_t *json = json_of_use(&rank->total, rank->threads, wants);
    json_object_update_new(
        json, json_pack("{so so ss? so sf so}", "host", json_of_text(rank->host), "executable",
                        json_of_text(rank->executable), "phase",
                        rank->phase < ARRAY_LEN(phases) ? phases[rank->phase] : NULL, "exit",
                        rank->phase == RANK_ENDED ? json_integer(rank->status) : json_null(),
                        "walltime", rank->seconds, "processes", json_of_processes(rank, wants)));
    return json;
}

static json_t *json_of_job(const struct census_job *job, const char *dvm, uint32_t wants)
{
    json_t *ranks = json_array();
    for (size_t i = 0; i < job->reading_count; i++)
        json_array_append_new(ranks, json_of_rank(&job->readings[i], wants));
    return json_pack("{sI so ss sI si sf so so}", "id", (json_int_t)job->id, "dvm",
                     json_of_text(dvm), "state", job->is_queued ? "queued" : "running", "ranks",
                     (json_int_t)job->ranks, "submitter", job->submitter, "seconds", job->seconds,
                     "command", json_of_texts(job->command.items, job->command.count), "rank_list",
                     ranks);
}

static json_t *unless_empty(json_t *array)
{
    if (json_array_size(array) > 0)
        return array;
    json_decref(array);
    return NULL;
}

json_t *snapshot_create(const struct roots *roots, uint32_t wants)
{
    json_t *jobs = json_array(), *nodes = json_array(), *daemons = json_array();
    for (const struct known_root *root = roots->each; root; root = root->next) {
        const struct msg_census *census = &root->census;
        if (root->is_silent) {
            json_array_append_new(daemons, json_integer(root->pid));
            continue;
        }
        for (size_t i = 0; i < census->job_count; i++)
            json_array_append_new(jobs, json_of_job(&census->jobs[i], census->dvm, wants));
        for (size_t i = 0; i < census->node_count && census->job_count > 0; i++)
            if (census->nodes[i].is_silent)
                json_array_append_new(nodes, json_of_text(census->nodes[i].name));
    }
    return json_pack("{so so* so*}", "jobs", jobs, "silent_nodes", unless_empty(nodes),
                     "silent_daemons", unless_empty(daemons));
}

void snapshot_list_gaps(const json_t *snapshot, struct strv *gaps)
{
    size_t i;
    const json_t *each;
    json_array_foreach(json_object_get(snapshot, "silent_nodes"), i, each)
    {
        strv_take(gaps, xasprintf("node %s is silent, so its ranks are missing",
                                  json_string_value(each)));
    }
    json_array_foreach(json_object_get(snapshot, "silent_daemons"), i, each)
    {
        strv_take(gaps, xasprintf("the daemon with pid %lld is silent, so its jobs are missing",
                                  json_integer_value(each)));
    }
}

void snapshot_log_gaps(const json_t *snapshot)
{
    struct strv gaps = {0};
    snapshot_list_gaps(snapshot, &gaps);
    for (size_t i = 0; i < gaps.count; i++)
        log_error("%s", gaps.items[i]);
    strv_clear(&gaps);
}
