#include "opal/net/link.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>
#include <utlist.h>

#include "opal/event/loop.h"
#include "opal/util/bytebuf.h"
#include "opal/util/error.h"

#define GREETING_MARK "\x01orted link: "
#define MAX_BYTES_BEFORE_GREETING ((size_t)1 << 20)
#define MIN_READ ((size_t)16 << 10) /* a whole TLS record, so that none stays half read */
#define MAX_IDLE_BUFFER ((size_t)1 << 20)
#define BEATS_PER_PATIENCE 8

struct frame {
    size_t references;
    size_t size;
    uint8_t data[];
};

struct queued {
    struct frame *frame;
    struct queued *prev, *next;
};

struct link {
    struct stream stream;
    const char *protocol;
    const struct link_handlers *handlers;
    void *arg;
    struct watch *readable, *writable, *heartbeat, *closing, *reread;

    struct bytebuf input;
    bool greeted, was_greeted;
    struct queued *lanes[LINK_LANES];
    struct frame *sending;
    size_t sent;

    double patience;
    bool judges_peer;
    unsigned silent_beats;

    char *closed_because;
    bool cannot_write, delivering, destroyed;
};

static struct link_traffic traffic;

struct link_traffic link_total_traffic(void)
{
    return traffic;
}

static struct frame *raw_frame(size_t size)
{
    struct frame *frame = xmalloc(sizeof *frame + size);
    frame->references = 1;
    frame->size = size;
    return frame;
}

struct frame *frame_create(const uint8_t *data, size_t size)
{
    uint32_t header = htonl((uint32_t)MIN(size, UINT32_MAX));
    struct frame *frame = raw_frame(sizeof header + size);
    memcpy(frame->data, &header, sizeof header);
    if (size)
        memcpy(frame->data + sizeof header, data, size);
    return frame;
}

const uint8_t *frame_data(const struct frame *frame, size_t *size)
{
    *size = frame->size - sizeof(uint32_t);
    return frame->data + sizeof(uint32_t);
}

void frame_release(struct frame *frame)
{
    if (frame && --frame->references == 0)
        free(frame);
}

static void on_closing(void *arg)
{
    struct link *link = arg;
    struct error reason;
    error_set(&reason, "%s", link->closed_because); /* the handler may destroy the link */
    link->handlers->on_closed(link->arg, reason.text);
}

void link_fail(struct link *link, const char *reason)
{
    if (link->closed_because)
        return;
    link->closed_because = xstrdup(reason);
    link->cannot_write = true;
    watch_enable(link->readable, false);
    watch_enable(link->writable, false);
    watch_enable(link->heartbeat, false);
    watch_enable(link->reread, false);
    watch_trigger(link->closing);
}

static struct frame *next_frame(struct link *link)
{
    for (int lane = 0; lane < LINK_LANES; lane++) {
        struct queued *first = link->lanes[lane];
        if (first) {
            struct frame *frame = first->frame;
            DL_DELETE(link->lanes[lane], first);
            free(first);
            return frame;
        }
    }
    return NULL;
}

/* A failed write does not close the link: what the peer sent last may still wait to be read. */
static void write_frames(void *arg)
{
    struct link *link = arg;
    const struct stream *stream = &link->stream;
    while (!link->cannot_write && (link->sending || (link->sending = next_frame(link)))) {
        const uint8_t *data = link->sending->data + link->sent;
        size_t size = link->sending->size - link->sent;
        ssize_t written = stream->write ? stream->write(stream->state, data, size)
                                        : write(stream->out_fd, data, size);
        if (written < 0) {
            link->cannot_write = errno != EAGAIN;
            break;
        }
        traffic.sent += (size_t)written;
        link->sent += (size_t)written;
        if ((size_t)written == size) {
            frame_release(link->sending);
            link->sending = NULL;
            link->sent = 0;
        }
    }
    watch_enable(link->writable, link->sending && !link->cannot_write);
}

/* In one piece, so that the peer wakes once. */
static struct frame *greet_before(const char *protocol, const struct frame *first)
{
    char *line = xasprintf(GREETING_MARK "%s\n", protocol);
    struct frame *frame = raw_frame(strlen(line) + first->size);
    memcpy(mempcpy(frame->data, line, strlen(line)), first->data, first->size);
    free(line);
    return frame;
}

void link_send(struct link *link, struct frame *frame, enum link_lane lane)
{
    if (link->cannot_write)
        return;
    bool was_idle = !link->sending;
    if (link->greeted) {
        struct queued *queued = xcalloc(1, sizeof *queued);
        queued->frame = frame;
        frame->references++;
        DL_APPEND(link->lanes[lane], queued);
    } else {
        link->sending = greet_before(link->protocol, frame);
        link->greeted = true;
    }
    if (was_idle)
        write_frames(link);
}

static void read_greeting(struct link *link)
{
    const char *text = (const char *)link->input.data;
    const char *mark = memmem(text, link->input.size, GREETING_MARK, strlen(GREETING_MARK));
    const char *end = mark ? memchr(mark, '\n', link->input.size - (size_t)(mark - text)) : NULL;
    if (!end) {
        if (link->input.size > MAX_BYTES_BEFORE_GREETING)
            link_fail(link, "the peer is not orted");
        return;
    }
    const char *name = mark + strlen(GREETING_MARK);
    size_t length = (size_t)(end - name);
    if (length != strlen(link->protocol) || memcmp(name, link->protocol, length) != 0) {
        struct error err;
        error_set(&err, "the peer speaks %.*s and this side %s; install one release on all hosts",
                  (int)MIN(length, 80), name, link->protocol);
        link_fail(link, err.text);
        return;
    }
    link->was_greeted = true;
    bytebuf_drop(&link->input, (size_t)(end + 1 - text));
}

static void deliver_frames(struct link *link)
{
    size_t used = 0;
    uint32_t size;
    while (!link->destroyed && !link->closed_because && link->input.size - used >= sizeof size) {
        memcpy(&size, link->input.data + used, sizeof size);
        size = ntohl(size);
        if (size > LINK_MAX_FRAME)
            link_fail(link, "the peer sent a message larger than the limit of 1 GiB");
        if (size > LINK_MAX_FRAME || link->input.size - used - sizeof size < size)
            break;
        if (size)
            link->handlers->on_frame(link->arg, link->input.data + used + sizeof size, size);
        used += sizeof size + size;
    }
    bytebuf_drop(&link->input, used);
    if (link->input.size == 0 && link->input.capacity > MAX_IDLE_BUFFER)
        bytebuf_clear(&link->input);
}

static void on_readable(void *arg)
{
    struct link *link = arg;
    const struct stream *stream = &link->stream;
    uint8_t *space = bytebuf_reserve(&link->input, MIN_READ);
    size_t room = link->input.capacity - link->input.size;
    ssize_t got =
        stream->read ? stream->read(stream->state, space, room) : read(stream->in_fd, space, room);
    if (got <= 0) {
        if (got == 0 || errno != EAGAIN)
            link_fail(link, got == 0 || errno == ECONNRESET ? LINK_CLOSED : strerror(errno));
        return;
    }
    traffic.received += (size_t)got;
    link->input.size += (size_t)got;
    link->silent_beats = 0;
    if (stream->read && room - (size_t)got < MIN_READ)
        watch_after(link->reread, 0); /* it may hold more, of which its descriptor shows nothing */
    if (!link->was_greeted)
        read_greeting(link);
    if (!link->was_greeted)
        return;
    link->delivering = true;
    deliver_frames(link);
    link->delivering = false;
    if (link->destroyed)
        link_destroy(link);
}

/* Counts beats and not seconds, so that time in which this process could not run is not held
 * against the peer. */
static void on_heartbeat(void *arg)
{
    struct link *link = arg;
    if (link->judges_peer && link->silent_beats++ >= BEATS_PER_PATIENCE) {
        struct error err;
        error_set(&err, "it has been silent for %g s", link->patience);
        link_fail(link, err.text);
        return;
    }
    if (!link->sending) {
        struct frame *beat = frame_create(NULL, 0);
        link_send(link, beat, LINK_CONTROL);
        frame_release(beat); // NOLINT(clang-analyzer-unix.Malloc): it cannot count references
    }
    watch_after(link->heartbeat, link->patience / BEATS_PER_PATIENCE);
}

void link_keep_alive(struct link *link, double patience, bool judge_peer)
{
    link->patience = patience;
    link->judges_peer = judge_peer;
    watch_after(link->heartbeat, patience / BEATS_PER_PATIENCE);
}

void link_set_handlers(struct link *link, const struct link_handlers *handlers, void *arg)
{
    link->handlers = handlers;
    link->arg = arg;
}

struct link *link_create(const struct stream *stream, const char *protocol,
                         const struct link_handlers *handlers, void *arg)
{
    struct link *link = xmalloc(sizeof *link);
    *link = (struct link){
        .stream = *stream,
        .protocol = protocol,
        .handlers = handlers,
        .arg = arg,
        .readable = watch_readable(stream->in_fd, on_readable, link),
        .writable = watch_writable(stream->out_fd, write_frames, link),
        .heartbeat = watch_timer(on_heartbeat, link),
        .reread = watch_timer(on_readable, link),
        .closing = watch_timer(on_closing, link),
    };
    fcntl(stream->in_fd, F_SETFL, O_NONBLOCK);
    if (stream->out_fd != stream->in_fd)
        fcntl(stream->out_fd, F_SETFL, O_NONBLOCK);
    watch_enable(link->readable, true);
    return link;
}

void link_destroy(struct link *link)
{
    if (!link)
        return;
    link->destroyed = true;
    if (link->delivering)
        return; /* on_readable comes back here */
    watch_destroy(link->readable);
    watch_destroy(link->writable);
    watch_destroy(link->heartbeat);
    watch_destroy(link->closing);
    watch_destroy(link->reread);
    if (link->stream.release)
        link->stream.release(link->stream.state);
    close(link->stream.in_fd);
    if (link->stream.out_fd != link->stream.in_fd)
        close(link->stream.out_fd);
    frame_release(link->sending);
    for (struct frame *frame; (frame = next_frame(link));)
        frame_release(frame);
    bytebuf_clear(&link->input);
    free(link->closed_because);
    free(link);
}
