#include "plugins/event/ovni_rank.h"

#include <utlist.h>

struct thread {
    struct ovni_stream stream;
    pid_t tid;
    int32_t cpu;
    double cpu_seconds, sample_time; /* of its last sample, on its node's clock; or 0 */
    bool was_seen;
    struct thread *next;
};

struct ovni_rank {
    struct ovni_writer *writer;
    struct ovni_loom *loom;
    struct ovni_process process;
    uint32_t job;
    bool is_bound;
    struct thread *threads;
};

static void add_note(struct thread *thread, const char *name, json_t *value)
{
    json_object_set_new(thread->stream.notes, name, value);
}

static struct thread *begin_thread(struct ovni_rank *rank, pid_t tid, int32_t id_in_trace)
{
    struct thread *thread = xcalloc(1, sizeof *thread);
    thread->tid = tid;
    thread->cpu = OVNI_VIRTUAL_CPU;
    ovni_stream_begin(&thread->stream, rank->writer, &rank->process, id_in_trace);
    add_note(thread, "job", json_integer(rank->job));
    add_note(thread, "tid", tid ? json_integer(tid) : json_null());
    LL_APPEND(rank->threads, thread);
    return thread;
}

static void end_thread(struct ovni_rank *rank, struct thread *thread)
{
    ovni_stream_end(&thread->stream);
    ovni_loom_release_cpu(rank->loom, thread->cpu);
    free(thread);
}

static void move_thread(struct ovni_rank *rank, struct thread *thread, int32_t cpu)
{
    if (cpu == thread->cpu)
        return;
    ovni_loom_release_cpu(rank->loom, thread->cpu);
    ovni_stream_move(&thread->stream, cpu);
    thread->cpu = cpu;
}

struct ovni_rank *ovni_rank_begin(struct ovni_writer *writer, struct ovni_loom *loom,
                                  const struct ovni_job *job, const struct orted_rank_start *start)
{
    struct ovni_rank *rank = xmalloc(sizeof *rank);
    *rank = (struct ovni_rank){
        .writer = writer,
        .loom = loom,
        .process = {.loom = loom->name,
                    .pid = ovni_loom_unique_id(loom, start->pid),
                    .app_id = job->first_app_id + start->program,
                    .rank = start->rank,
                    .rank_count = job->size},
        .job = job->id,
        .is_bound = start->cpus != NULL,
    };
    struct thread *first = begin_thread(rank, start->pid, rank->process.pid);
    add_note(first, "cpus", json_of_text(start->cpus));
    ovni_loom_add_cpus(loom, start->node_cpus, &first->stream);
    if (rank->is_bound)
        move_thread(rank, first, ovni_loom_take_any_cpu(loom, start->cpus));
    return rank;
}

/* A sleeping helper thread must not keep a CPU from one that works. */
static void follow_cpu(struct ovni_rank *rank, struct thread *thread,
                       const struct dss_thread_stats *stats)
{
    if (thread != rank->threads && stats->state != 'R') {
        move_thread(rank, thread, OVNI_VIRTUAL_CPU);
        return;
    }
    int32_t cpu = ovni_loom_take_cpu(rank->loom, (uint32_t)stats->last_cpu);
    if (cpu != OVNI_VIRTUAL_CPU)
        move_thread(rank, thread, cpu);
}

static void sample_thread(struct ovni_rank *rank, const struct dss_thread_stats *stats, double time)
{
    struct thread *thread;
    LL_SEARCH_SCALAR(rank->threads, thread, tid, stats->tid);
    if (!thread)
        thread = begin_thread(rank, stats->tid, ovni_loom_unique_id(rank->loom, stats->tid));
    add_note(thread, "name", json_of_text(stats->name));
    if (rank->is_bound)
        follow_cpu(rank, thread, stats);
    if (thread->sample_time > 0 && time > thread->sample_time) {
        double cores = (stats->cpu_seconds - thread->cpu_seconds) / (time - thread->sample_time);
        ovni_stream_mark(&thread->stream, MARK_THREAD_CPU, cores * 1000);
    }
    ovni_stream_mark(&thread->stream, MARK_THREAD_STATE, stats->state);
    ovni_stream_mark(&thread->stream, MARK_THREAD_LAST_CPU, stats->last_cpu + 1.0);
    thread->cpu_seconds = stats->cpu_seconds;
    thread->sample_time = time;
    thread->was_seen = true;
}

static void end_unseen_threads(struct ovni_rank *rank)
{
    for (struct thread **link = &rank->threads->next, *thread; (thread = *link);) {
        if (thread->was_seen) {
            thread->was_seen = false;
            link = &thread->next;
        } else {
            *link = thread->next;
            end_thread(rank, thread);
        }
    }
}

void ovni_rank_sample(struct ovni_rank *rank, const struct orted_sample *sample)
{
    const struct dss_proc_stats *total = &sample->total;
    struct ovni_stream *first = &rank->threads->stream;
    ovni_stream_mark(first, MARK_RANK_CPU, total->cpu_percent * 10);
    ovni_stream_mark(first, MARK_RANK_RSS, (double)total->rss / 1024);
    ovni_stream_mark(first, MARK_RANK_VSIZE, (double)total->virtual_size / 1024);
    double time = (double)total->sample_time.tv_sec + (double)total->sample_time.tv_usec / 1e6;
    for (size_t i = 0; i < sample->process_count; i++)
        for (size_t j = 0; j < sample->processes[i].thread_count; j++)
            sample_thread(rank, &sample->processes[i].threads[j], time);
    if (sample->process_count > 0)
        end_unseen_threads(rank);
}

void ovni_rank_end(struct ovni_rank *rank, const struct orted_rank_exit *exit)
{
    struct thread *first = rank->threads;
    if (exit) {
        add_note(first, "exit", exit->status < 0 ? json_null() : json_integer(exit->status));
        add_note(first, "cput", json_real(exit->cput));
        add_note(first, "max_rss", json_integer((json_int_t)exit->max_rss));
    }
    for (struct thread *thread = first->next, *next; thread; thread = next) {
        next = thread->next;
        end_thread(rank, thread);
    }
    end_thread(rank, first);
    free(rank);
}
