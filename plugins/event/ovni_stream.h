/* Writes the streams of an ovni trace, in version 3 of its format. A stream is one thread's folder,
 * with its metadata and its events. None holds a descriptor, since there may be many thousands. */
#ifndef PLUGINS_EVENT_OVNI_STREAM_H
#define PLUGINS_EVENT_OVNI_STREAM_H

#include "opal/util/bytebuf.h"
#include "opal/util/error.h"
#include "opal/util/json.h"

#define OVNI_METADATA_FILE "stream.json"
#define OVNI_EVENTS_FILE "stream.obs"
#define OVNI_VIRTUAL_CPU (-1) /* the only one that threads may share */

enum ovni_mark {
    MARK_RANK_CPU,
    MARK_RANK_RSS,
    MARK_RANK_VSIZE,
    MARK_THREAD_CPU,
    MARK_THREAD_STATE,
    MARK_THREAD_LAST_CPU,
    MARK_COUNT,
};

/* What the streams of a trace share. It keeps their first failure, and then nothing is written. */
struct ovni_writer {
    const char *folder;
    uint64_t origin, clock; /* in nanoseconds since 1970 */
    bool has_failed;
    struct error failure;
};

/* Sets the time of the events that follow. */
void ovni_writer_advance(struct ovni_writer *writer, double time);

struct ovni_process {
    const char *loom;
    int32_t pid;
    uint32_t app_id, rank, rank_count;
};

struct ovni_stream {
    struct ovni_writer *writer;
    char *folder;
    json_t *metadata;
    json_t *notes; /* the part of the metadata that ovni ignores, for the caller to fill */
    struct bytebuf events;
    bool is_on_disk;
    int64_t marks[MARK_COUNT];
};

/* The thread starts on the virtual CPU. */
void ovni_stream_begin(struct ovni_stream *stream, struct ovni_writer *writer,
                       const struct ovni_process *process, int32_t tid);

/* The loom has the CPUs that any of its streams declares. */
void ovni_stream_declare_cpu(struct ovni_stream *stream, int32_t index, uint32_t os_index);
void ovni_stream_move(struct ovni_stream *stream, int32_t cpu_index);

/* ovni has no mark of 0, so the least is 1. */
void ovni_stream_mark(struct ovni_stream *stream, enum ovni_mark mark, double value);

/* Writes the rest, and releases what `stream` holds. */
void ovni_stream_end(struct ovni_stream *stream);

/* Whether this plugin wrote that metadata file. */
bool ovni_stream_is_ours(const char *path);

#endif
