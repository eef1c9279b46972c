#include "plugins/event/ovni_stream.h"

#include <fcntl.h>
#include <unistd.h>

#include "opal/util/files.h"

#define AUTHOR "orted"
#define FLUSH_SIZE 4096
#define ONE_HOUR (3600 * UINT64_C(1000000000))

static const char *const mark_titles[MARK_COUNT] = {
    [MARK_RANK_CPU] = "Rank CPU use (thousandths of a core)",
    [MARK_RANK_RSS] = "Rank resident memory (KiB)",
    [MARK_RANK_VSIZE] = "Rank virtual memory (KiB)",
    [MARK_THREAD_CPU] = "Thread CPU use (thousandths of a core)",
    [MARK_THREAD_STATE] = "Thread state",
    [MARK_THREAD_LAST_CPU] = "Last CPU (OS index + 1)",
};

void ovni_writer_advance(struct ovni_writer *writer, double time)
{
    uint64_t clock = (uint64_t)(time * 1e9);
    if (clock > writer->clock)
        writer->clock = clock;
    if (!writer->origin)
        writer->origin = writer->clock;
}

static void note_failure(struct ovni_writer *writer, const char *path)
{
    if (!writer->has_failed)
        error_errno(&writer->failure, "cannot write %s", path);
    writer->has_failed = true;
}

/* It never opens a file that was there before the stream. */
static void write_file(struct ovni_stream *stream, const char *name, int flags, const void *data,
                       size_t size)
{
    if (stream->writer->has_failed)
        return;
    char *path = path_join(stream->folder, name);
    int fd =
        open(path, O_WRONLY | O_CLOEXEC | (stream->is_on_disk ? flags : O_CREAT | O_EXCL), 0666);
    if (fd < 0 || !fd_write_all(fd, data, size))
        note_failure(stream->writer, path);
    if (fd >= 0 && close(fd) < 0)
        note_failure(stream->writer, path);
    free(path);
}

static json_t *ovni_part(const struct ovni_stream *stream)
{
    return json_object_get(stream->metadata, "ovni");
}

/* The metadata comes first, since it is how a later run knows the folder as ours. */
static void flush(struct ovni_stream *stream, bool is_finished)
{
    if (!stream->is_on_disk && !folder_make(stream->folder, 0777))
        note_failure(stream->writer, stream->folder);
    if (!stream->is_on_disk || is_finished) {
        json_object_set_new(ovni_part(stream), "finished", json_integer(is_finished));
        char *text = must_have(json_dumps(stream->metadata, JSON_REAL_PRECISION(12)));
        write_file(stream, OVNI_METADATA_FILE, O_TRUNC, text, strlen(text));
        free(text);
    }
    write_file(stream, OVNI_EVENTS_FILE, O_APPEND, stream->events.data, stream->events.size);
    stream->events.size = 0;
    stream->is_on_disk = true;
}

static void add_event_at(struct ovni_stream *stream, uint64_t clock, const char *code,
                         const void *payload, uint8_t size)
{
    if (stream->events.size >= FLUSH_SIZE)
        flush(stream, false);
    bytebuf_add(&stream->events, &(uint8_t){size ? size - 1 : 0}, 1);
    bytebuf_add(&stream->events, code, 3);
    bytebuf_add(&stream->events, &clock, sizeof clock);
    bytebuf_add(&stream->events, payload, size);
}

/* No two share a clock, so a reader sees one thread leave a CPU before the next takes it. */
static void add_event(struct ovni_stream *stream, const char *code, const void *payload,
                      uint8_t size)
{
    add_event_at(stream, ++stream->writer->clock, code, payload, size);
}

/* ovni refuses a stream that begins over an hour after another, so a late one begins paused. */
static void add_start(struct ovni_stream *stream)
{
    const struct {
        int32_t cpu, creator;
        uint64_t tag;
    } start = {OVNI_VIRTUAL_CPU, -1, 0};
    const struct ovni_writer *writer = stream->writer;
    if (writer->clock - writer->origin < ONE_HOUR) {
        add_event(stream, "OHx", &start, sizeof start);
        return;
    }
    add_event_at(stream, writer->origin, "OHx", &start, sizeof start);
    add_event_at(stream, writer->origin + 1, "OHp", "", 0);
    add_event(stream, "OHr", "", 0);
}

void ovni_stream_begin(struct ovni_stream *stream, struct ovni_writer *writer,
                       const struct ovni_process *process, int32_t tid)
{
    *stream = (struct ovni_stream){
        .writer = writer,
        .folder = xasprintf("%s/loom.%s/proc.%d/thread.%d", writer->folder, process->loom,
                            process->pid, tid),
        .notes = json_object(),
    };
    // clang-format off
    stream->metadata = must_have(json_pack("{si s{s{ss ss} s{ss} ss ss si si si si si} so}",
        "version", 3,
        "ovni",
            "lib", "version", "1.14.0", "commit", AUTHOR,
            "require", "ovni", "1.1.0",
            "part", "thread",
            "loom", process->loom,
            "pid", process->pid,
            "tid", tid,
            "app_id", (int)process->app_id,
            "rank", (int)process->rank,
            "nranks", (int)process->rank_count,
        AUTHOR, stream->notes));
    // clang-format on
    bytebuf_add(&stream->events, "ovni", 4);
    bytebuf_add(&stream->events, &(uint32_t){1}, sizeof(uint32_t));
    add_start(stream);
}

static json_t *need_member(struct ovni_stream *stream, const char *name, json_t *(*make)(void))
{
    if (!json_object_get(ovni_part(stream), name))
        json_object_set_new(ovni_part(stream), name, make());
    return json_object_get(ovni_part(stream), name);
}

void ovni_stream_declare_cpu(struct ovni_stream *stream, int32_t index, uint32_t os_index)
{
    json_array_append_new(need_member(stream, "loom_cpus", json_array),
                          json_pack("{si si}", "index", index, "phyid", (int)os_index));
}

void ovni_stream_move(struct ovni_stream *stream, int32_t cpu_index)
{
    add_event(stream, "OAs", &cpu_index, sizeof cpu_index);
}

/* Keyed by the codes of the kernel's letters R, S, D, T, t and Z. */
static json_t *state_labels(void)
{
    return json_pack("{ss ss ss ss ss ss}", "82", "Running", "83", "Sleeping", "68",
                     "Waiting for I/O", "84", "Stopped", "116", "Traced", "90", "Zombie");
}

static void declare_mark(struct ovni_stream *stream, enum ovni_mark mark)
{
    char type[12];
    snprintf(type, sizeof type, "%d", (int)mark);
    json_object_set_new(need_member(stream, "mark", json_object), type,
                        json_pack("{ss ss so*}", "title", mark_titles[mark], "chan_type", "single",
                                  "labels", mark == MARK_THREAD_STATE ? state_labels() : NULL));
}

void ovni_stream_mark(struct ovni_stream *stream, enum ovni_mark mark, double value)
{
    const struct __attribute__((packed)) {
        int64_t value;
        int32_t type;
    } payload = {value >= 1 ? (int64_t)value : 1, (int32_t)mark};
    if (payload.value == stream->marks[mark])
        return;
    if (!stream->marks[mark])
        declare_mark(stream, mark);
    stream->marks[mark] = payload.value;
    add_event(stream, "OM=", &payload, sizeof payload);
}

void ovni_stream_end(struct ovni_stream *stream)
{
    add_event(stream, "OHe", "", 0);
    flush(stream, true);
    bytebuf_clear(&stream->events);
    json_decref(stream->metadata);
    free(stream->folder);
}

bool ovni_stream_is_ours(const char *path)
{
    json_t *metadata = json_load_file(path, 0, NULL);
    const char *author = "";
    json_unpack(metadata, "{s{s{ss}}}", "ovni", "lib", "commit", &author);
    bool is_ours = strcmp(author, AUTHOR) == 0;
    json_decref(metadata);
    return is_ours;
}
