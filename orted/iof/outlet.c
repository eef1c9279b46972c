#include "orted/iof/outlet.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "opal/util/files.h"
#include "orted/iof/labels.h"
#include "orted/iof/rankfiles.h"

#define WIDE_PIPE_SIZE (512 << 10)

struct port {
    int fd;
    struct writer *writer;
    struct labels labels;
    bool has_ended, is_closed;
    atomic_bool is_shared; /* other jobs write to the same descriptor */
    bool is_wide;          /* the writer thread's own */
};

struct outlet {
    const struct job *job;
    const struct outlet_handlers *handlers;
    void *arg;
    outlet_room_fn *on_room;
    void *supplier;

    struct port ports[STREAMS];
    uint8_t port_count;
    struct rankfiles *files;
    struct port file_port;
};

struct stdio_plan outlet_inspect(const int fds[STREAMS])
{
    struct stat out, error;
    return (struct stdio_plan){
        .is_terminal = isatty(fds[STREAM_STDOUT]),
        .is_one_file = fstat(fds[STREAM_STDOUT], &out) == 0 &&
                       fstat(fds[STREAM_STDERR], &error) == 0 && out.st_dev == error.st_dev &&
                       out.st_ino == error.st_ino,
    };
}

static struct port *port_of(struct outlet *outlet, uint8_t stream)
{
    return &outlet->ports[stream % outlet->port_count];
}

static bool has_room(const struct outlet *outlet, const struct port *port)
{
    return !writer_is_full(port->writer) &&
           !(outlet->files && writer_is_full(outlet->file_port.writer));
}

/* Returns whether the port has failed since the last call. */
static bool notice_failure(struct outlet *outlet, struct port *port, const char *what)
{
    int error = writer_error(port->writer);
    if (!error || port->is_closed)
        return false;
    port->is_closed = true;
    if (error != EPIPE) {
        struct error err;
        error_set(&err, "cannot write to %s: %s", what, strerror(error));
        outlet->handlers->on_failure(outlet->arg, err.text);
    }
    return true;
}

static void on_writer_change(void *arg)
{
    struct outlet *outlet = arg;
    if (outlet->files)
        notice_failure(outlet, &outlet->file_port, rankfiles_last_path(outlet->files));
    for (uint8_t i = 0; i < outlet->port_count; i++) {
        struct port *port = &outlet->ports[i];
        bool has_failed = notice_failure(outlet, port, i == STREAM_STDOUT ? "stdout" : "stderr");
        if (has_failed || has_room(outlet, port))
            outlet->on_room(outlet->supplier, i, has_failed);
    }
    outlet->handlers->on_progress(outlet->arg);
}

bool outlet_put(struct outlet *outlet, const struct msg_output *piece)
{
    struct port *port = port_of(outlet, piece->stream);
    const struct job_spec *spec = &outlet->job->plan.spec;
    if (!(piece->stream == STREAM_STDOUT ? spec->hides_stdout : spec->hides_stderr)) {
        labels_add_output(&port->labels, writer_begin(port->writer), piece);
        writer_commit(port->writer);
    }
    if (outlet->files) {
        rankfiles_encode(outlet->files, writer_begin(outlet->file_port.writer), piece);
        writer_commit(outlet->file_port.writer);
    }
    return has_room(outlet, port);
}

void outlet_end(struct outlet *outlet, uint8_t flow)
{
    port_of(outlet, flow)->has_ended = true;
    outlet->handlers->on_progress(outlet->arg);
}

void outlet_notice(struct outlet *outlet, const char *text)
{
    struct port *port = port_of(outlet, STREAM_STDERR);
    labels_add_notice(&port->labels, writer_begin(port->writer), text);
    writer_commit(port->writer);
}

/* A failure that the loop has yet to hear of still counts as work. */
static bool is_flushed(const struct port *port)
{
    return writer_is_idle(port->writer) && (port->is_closed || !writer_error(port->writer));
}

bool outlet_is_done(struct outlet *outlet)
{
    for (uint8_t i = 0; i < outlet->port_count; i++)
        if (!outlet->ports[i].has_ended || !is_flushed(&outlet->ports[i]))
            return false;
    return !outlet->files || is_flushed(&outlet->file_port);
}

bool outlet_lost_reader(const struct outlet *outlet)
{
    return outlet->ports[STREAM_STDOUT].is_closed || outlet->ports[STREAM_STDERR].is_closed;
}

void outlet_set_supplier(struct outlet *outlet, outlet_room_fn *fn, void *arg)
{
    outlet->on_room = fn;
    outlet->supplier = arg;
}

/* A pipe keeps a write in one piece only up to PIPE_BUF. */
static bool write_whole_lines(int fd, const uint8_t *data, size_t size)
{
    for (size_t part; size > 0; data += part, size -= part) {
        const uint8_t *end = size > PIPE_BUF ? memrchr(data, '\n', PIPE_BUF) : NULL;
        if (!end && size > PIPE_BUF)
            end = memchr(data, '\n', size);
        part = end ? (size_t)(end + 1 - data) : size;
        if (!fd_write_all(fd, data, part))
            return false;
    }
    return true;
}

void outlet_share(struct outlet *outlet)
{
    for (uint8_t i = 0; i < outlet->port_count; i++)
        outlet->ports[i].is_shared = true;
}

static bool write_to_port(void *arg, const uint8_t *data, size_t size)
{
    struct port *port = arg;
    /* If it is a pipe, a wider one spares us and its reader most of the switching. */
    if (size >= WIDE_PIPE_SIZE / 2 && !port->is_wide) {
        port->is_wide = true;
        if (fcntl(port->fd, F_GETPIPE_SZ) < WIDE_PIPE_SIZE)
            fcntl(port->fd, F_SETPIPE_SZ, WIDE_PIPE_SIZE);
    }
    return port->is_shared ? write_whole_lines(port->fd, data, size)
                           : fd_write_all(port->fd, data, size);
}

static bool open_ports(struct outlet *outlet, const int fds[STREAMS], struct error *err)
{
    const struct job_spec *spec = &outlet->job->plan.spec;
    for (uint8_t i = 0; i < outlet->port_count; i++) {
        struct port *port = &outlet->ports[i];
        port->fd = fds[i];
        labels_init(&port->labels, outlet->job, isatty(fds[i]));
        if (!(port->writer = writer_create(write_to_port, port, on_writer_change, outlet, err)))
            return false;
    }
    if (!job_spec_has_files(spec))
        return true;
    if (!(outlet->files = rankfiles_create(outlet->job, err)))
        return false;
    outlet->file_port.writer =
        writer_create(rankfiles_write, outlet->files, on_writer_change, outlet, err);
    return outlet->file_port.writer != NULL;
}

struct outlet *outlet_create(const struct job *job, const int fds[STREAMS],
                             const struct outlet_handlers *handlers, void *arg, struct error *err)
{
    struct outlet *outlet = xmalloc(sizeof *outlet);
    *outlet = (struct outlet){.job = job,
                              .handlers = handlers,
                              .arg = arg,
                              .port_count = job->plan.stdio.is_one_file ? 1 : STREAMS};
    if (open_ports(outlet, fds, err))
        return outlet;
    outlet_destroy(outlet);
    return NULL;
}

void outlet_destroy(struct outlet *outlet)
{
    if (!outlet)
        return;
    for (uint8_t i = 0; i < outlet->port_count; i++)
        writer_destroy(outlet->ports[i].writer);
    writer_destroy(outlet->file_port.writer);
    rankfiles_destroy(outlet->files);
    free(outlet);
}
