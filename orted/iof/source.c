#include "orted/iof/source.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "opal/util/bytebuf.h"
#include "opal/util/files.h"

#define READ_SIZE ((size_t)256 << 10)
#define DEFAULT_PIPE_SIZE ((size_t)64 << 10)
#define MAX_WIDE_PIPES 16 /* the kernel limits the pipe memory of a user */
#define MAX_HELD_BYTES ((size_t)128 << 10)
#define IDLE_SECONDS 0.1
#define STDIO_BLOCK 4096
#define BLOCK_SLACK ((size_t)256)
#define PROMPT_AFTER_BLOCK_SECONDS 10
#define MAX_WHOLE_LINE ((size_t)256 << 20)
#define MAX_BYTES_AFTER_CUT ((size_t)2 << 20) /* more than any pipe holds */
#define DRIP_SIZE 128
#define DRIPS_BEFORE_REST 16
#define REST_SECONDS 0.001

struct source {
    struct flow *flow;
    struct flow_input input;
    struct msg_output label;
    int fd;
    struct watch *readable, *idle;
    bool is_alone;         /* there is nobody to mix with, in its job or beside it */
    double block_patience; /* for the rest of a line that a buffer cut; 0: no end */

    struct bytebuf held; /* the start of a line */
    size_t burst;        /* bytes since the rank last paused at the end of a line */
    size_t line_bytes;   /* of the open line, that have been passed on */
    bool is_due, is_wide, is_cut;
    size_t bytes_after_cut;

    unsigned drips; /* tiny reads in a row */
    double first_drip;
    struct watch *rest;
    bool has_rested; /* so the next read is many writes */
};

static unsigned wide_pipes;

static void put(struct source *source, const uint8_t *data, size_t size, bool continues)
{
    struct msg_output piece = source->label;
    piece.data = (struct dss_bytes){(uint8_t *)data, size};
    bool opens_line = source->line_bytes == 0;
    source->line_bytes = size > 0 && data[size - 1] != '\n' ? source->line_bytes + size : 0;
    piece.continues = continues && source->line_bytes < MAX_WHOLE_LINE;
    /* A progress bar never ends its line. */
    piece.yields =
        source->line_bytes > 0 && !piece.continues && (!opens_line || memchr(data, '\r', size));
    flow_put(source->flow, &source->input, &piece);
}

static void put_held(struct source *source, bool continues)
{
    put(source, source->held.data, source->held.size, continues);
    source->held.size = 0;
    source->burst = 0;
}

static void release_descriptor(struct source *source)
{
    watch_destroy(source->readable);
    watch_destroy(source->idle);
    watch_destroy(source->rest);
    source->readable = source->idle = source->rest = NULL;
    fd_close(&source->fd);
    bytebuf_clear(&source->held);
    wide_pipes -= source->is_wide;
    source->is_wide = false;
}

void source_close(struct source *source)
{
    if (!source || source->fd < 0)
        return;
    release_descriptor(source);
    flow_remove_input(source->flow, &source->input);
}

static void finish(struct source *source)
{
    source->label.is_last = true;
    if (source->held.size || source->line_bytes)
        put_held(source, false);
    source_close(source);
}

/* Lines that stop at a multiple of the block size, or for Python just short of one, were cut by
 * the program's buffer. The rest comes with the next block, however long that takes. */
static bool was_cut_by_buffer(const struct source *source, size_t last_read)
{
    bool is_near_block =
        last_read > BLOCK_SLACK && (last_read + BLOCK_SLACK) % STDIO_BLOCK < 2 * BLOCK_SLACK;
    return !source->has_rested && source->burst > source->held.size &&
           (source->burst % STDIO_BLOCK == 0 || is_near_block);
}

/* `data` has room before it for what is held, so that whole lines leave in one piece. */
static void take(struct source *source, uint8_t *data, size_t size)
{
    const uint8_t *newline = source->is_alone ? data + size - 1 : memrchr(data, '\n', size);
    size_t whole = newline ? (size_t)(newline + 1 - data) : 0;
    if (whole) {
        size_t held = source->held.size;
        if (held)
            memcpy(data - held, source->held.data, held);
        source->held.size = 0;
        put(source, data - held, held + whole, false);
    }
    bytebuf_add(&source->held, data + whole, size - whole);
    source->burst = source->held.size ? source->burst + size : 0;
    if (source->held.size >= MAX_HELD_BYTES)
        put_held(source, true);

    double wait = was_cut_by_buffer(source, size) ? source->block_patience : IDLE_SECONDS;
    if (source->held.size == 0 || wait == 0)
        watch_enable(source->idle, false);
    else if (whole || !watch_is_pending(source->idle))
        watch_after(source->idle, wait);
}

/* A wider pipe means fewer switches between a busy rank and the daemon. */
static void widen(struct source *source)
{
    if (!source->is_wide && wide_pipes < MAX_WIDE_PIPES) {
        fcntl(source->fd, F_SETPIPE_SZ, READ_SIZE);
        source->is_wide = true;
        wide_pipes++;
    }
}

static watch_fn pump;

/* A rank that writes byte by byte would pay for waking the daemon each time. */
static void rest_if_dripping(struct source *source, size_t got)
{
    source->has_rested = false;
    source->drips = got <= DRIP_SIZE ? source->drips + 1 : 0;
    if (source->drips == 1)
        source->first_drip = loop_now();
    if (source->drips < DRIPS_BEFORE_REST)
        return;
    source->drips = 0;
    if (loop_now() > source->first_drip + REST_SECONDS || source->is_cut)
        return;
    if (!source->rest)
        source->rest = watch_timer(pump, source);
    widen(source);
    source->has_rested = source->is_wide; /* a narrow pipe would fill up meanwhile */
    if (!source->has_rested)
        return;
    watch_enable(source->readable, false);
    watch_after(source->rest, REST_SECONDS);
}

static void pump(void *arg)
{
    static uint8_t scratch[MAX_HELD_BYTES + READ_SIZE];
    struct source *source = arg;
    bool has_turn = flow_take_turn(source->flow, &source->input);
    watch_enable(source->readable, has_turn);
    if (!has_turn)
        return;

    ssize_t got = read(source->fd, scratch + MAX_HELD_BYTES, READ_SIZE);
    bool is_empty = got < 0 && errno == EAGAIN;
    if (got > 0) {
        if (got == DEFAULT_PIPE_SIZE)
            widen(source);
        take(source, scratch + MAX_HELD_BYTES, (size_t)got);
        rest_if_dripping(source, (size_t)got);
        source->bytes_after_cut += source->is_cut ? (size_t)got : 0;
    }
    if (got <= 0 ? source->is_cut || !is_empty : source->bytes_after_cut > MAX_BYTES_AFTER_CUT) {
        finish(source);
        return;
    }
    /* The line that was due may have been ended by now, and another begun. */
    if (source->is_due && source->held.size && !watch_is_pending(source->idle))
        put_held(source, false);
    source->is_due = false;
    if (source->is_cut)
        watch_after(source->idle, 0);
}

static void on_idle(void *arg)
{
    struct source *source = arg;
    source->is_due = !source->is_cut;
    pump(source);
}

void source_catch_up(struct source *source)
{
    /* Once for the data, and once for the end of the stream. */
    for (int i = 0; i < 2 && source && source->fd >= 0; i++)
        pump(source);
}

void source_expect_company(struct source *source)
{
    if (source)
        source->is_alone = false;
}

void source_cut(struct source *source)
{
    if (!source || source->fd < 0)
        return;
    source->is_cut = true;
    pump(source);
}

/* It might be a prompt after all, if anyone could answer it. */
static double block_patience(const struct job *job, uint32_t rank)
{
    const struct stdio_plan *stdio = &job->plan.stdio;
    uint32_t reader = job->plan.spec.stdin_rank;
    if (stdio->is_terminal)
        return IDLE_SECONDS;
    return stdio->can_answer && (reader == rank || reader == STDIN_ALL) ? PROMPT_AFTER_BLOCK_SECONDS
                                                                        : 0;
}

struct source *source_create(struct flow *flow, const struct job *job, uint32_t rank,
                             uint8_t stream, int fd)
{
    struct source *source = xmalloc(sizeof *source);
    *source = (struct source){
        .flow = flow,
        .input = {.resume = pump, .arg = source},
        .label = {.job = job->plan.id, .rank = rank, .stream = stream},
        .fd = fd,
        .readable = watch_readable(fd, pump, source),
        .idle = watch_timer(on_idle, source),
        .is_alone = job->size == 1 && !job->plan.spec.parent && !job->plan.spec.number,
        .block_patience = block_patience(job, rank),
    };
    flow_add_input(flow);
    watch_enable(source->readable, true);
    return source;
}

void source_destroy(struct source *source)
{
    if (source)
        release_descriptor(source);
    free(source);
}
