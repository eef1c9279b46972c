/* Appends each event to a file as one line of JSON. Other jobs may be appending too, so every write
 * holds whole lines. */
#include <fcntl.h>
#include <limits.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "opal/util/bytebuf.h"
#include "opal/util/files.h"
#include "plugins/event/fields.h"

struct jsonl {
    const char *path; /* NULL if `fd` is the host's */
    int fd;
    bool is_pipe;
    struct bytebuf lines;
};

static void *create(const struct event_host *host, struct error *err)
{
    struct jsonl log = {.fd = host->out_fd};
    if (log.fd < 0) {
        log.path = host->setting(host, "events");
        if (!log.path) {
            error_set(err, "it needs --events FILE");
            return NULL;
        }
        log.fd = open(log.path, O_WRONLY | O_APPEND | O_CREAT | O_NOCTTY | O_CLOEXEC, 0666);
        if (log.fd < 0) {
            error_errno(err, "cannot open %s", log.path);
            return NULL;
        }
    }
    struct stat status;
    log.is_pipe = fstat(log.fd, &status) == 0 && S_ISFIFO(status.st_mode);
    return xmemdup(&log, sizeof log);
}

/* A pipe may split a line that is longer than PIPE_BUF, so its writers take turns. */
static bool flush(struct jsonl *log, struct error *err)
{
    if (log->lines.size == 0)
        return true;
    if (log->is_pipe)
        flock(log->fd, LOCK_EX);
    bool ok = fd_write_all(log->fd, log->lines.data, log->lines.size) ||
              error_errno(err, "cannot write to %s", log->path ? log->path : "stdout");
    if (log->is_pipe)
        flock(log->fd, LOCK_UN);
    log->lines.size = 0;
    return ok;
}

static bool add_line(struct jsonl *log, json_t *fields, struct error *err)
{
    char *line;
    size_t size;
    FILE *out = must_have(open_memstream(&line, &size));
    json_print(out, fields);
    fclose(out);
    bool ok = log->lines.size + size <= PIPE_BUF || flush(log, err);
    if (ok)
        bytebuf_add(&log->lines, line, size);
    free(line);
    return ok;
}

static bool report(void *sink, const struct orted_event *event, bool is_last, struct error *err)
{
    json_t *fields = fields_of_event(event);
    return (!fields || add_line(sink, fields, err)) && (!is_last || flush(sink, err));
}

static bool destroy(void *sink, struct error *err)
{
    struct jsonl *log = sink;
    bool ok = flush(log, err);
    if (log->path && close(log->fd) < 0 && ok)
        ok = error_errno(err, "cannot write to %s", log->path);
    bytebuf_clear(&log->lines);
    free(log);
    return ok;
}

const struct event_component event_jsonl_component = {
    .base = {.name = "jsonl", .interface_version = EVENT_INTERFACE_VERSION},
    .wants = EVENT_WANTS_SAMPLES | EVENT_WANTS_NODES,
    .create = create,
    .report = report,
    .destroy = destroy,
};
