#include "orted/iof/inflow.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "opal/event/loop.h"
#include "opal/util/bytebuf.h"
#include "opal/util/files.h"

#define WINDOW ((uint64_t)1 << 20)
#define READ_SIZE ((size_t)256 << 10)

/* Positions count from the start of the stream. CREDIT_CLOSED is past every other. */
struct reader {
    struct inflow *inflow;
    uint64_t position;
    int fd;
    struct watch *writable;
};

struct inflow {
    const struct team *team;
    int real_fd, copy_fd;
    struct watch *copy_readable;

    struct reader *readers; /* by local rank */
    struct idset children;  /* that lead to readers */
    uint64_t *child_positions;
    uint64_t reported;

    struct bytebuf kept; /* the end of the stream so far, for the local readers */
    uint64_t received;
    bool has_ended;
};

bool inflow_needs_copy(const struct job *job)
{
    uint32_t rank = job->plan.spec.stdin_rank;
    return rank == STDIN_ALL || (rank != STDIN_NONE && (job->plan.stdio.is_copied ||
                                                        job_daemon_of(job, rank) != ROOT_DAEMON));
}

static bool reads_stdin(const struct job *job, uint32_t rank)
{
    return job->plan.spec.stdin_rank == STDIN_ALL || job->plan.spec.stdin_rank == rank;
}

static void close_reader(struct reader *reader)
{
    watch_destroy(reader->writable);
    reader->writable = NULL;
    reader->position = CREDIT_CLOSED;
    fd_close(&reader->fd);
}

/* Forgets what all local readers have had, and lets more come. */
static void advance(struct inflow *inflow)
{
    const struct team *team = inflow->team;
    uint64_t slowest = CREDIT_CLOSED;
    for (uint32_t i = 0; i < team->job->local_count; i++)
        slowest = MIN(slowest, inflow->readers[i].position);
    size_t needed = (size_t)(inflow->received - MIN(slowest, inflow->received));
    if (needed <= inflow->kept.size / 2)
        bytebuf_drop(&inflow->kept, inflow->kept.size - needed);

    IDSET_FOREACH (&inflow->children, child) {
        slowest = MIN(slowest, inflow->child_positions[child - team->tree->children.first]);
    }
    if (inflow->copy_readable) {
        watch_enable(inflow->copy_readable, !inflow->has_ended && slowest != CREDIT_CLOSED &&
                                                inflow->received - slowest < WINDOW);
    } else if (slowest - inflow->reported >= WINDOW / 4) {
        inflow->reported = slowest;
        tree_send_up(team->tree, MSG_STDIN_TAKEN,
                     &(struct msg_credit){.job = team->job->plan.id, .bytes = slowest});
    }
}

static void feed(struct reader *reader)
{
    const struct inflow *inflow = reader->inflow;
    if (reader->fd < 0)
        return;
    size_t left = (size_t)(inflow->received - reader->position);
    ssize_t written =
        left ? write(reader->fd, inflow->kept.data + inflow->kept.size - left, left) : 0;
    if (written > 0)
        reader->position += (size_t)written;
    bool has_all = reader->position == inflow->received;
    if ((written < 0 && errno != EAGAIN) || (has_all && inflow->has_ended))
        close_reader(reader);
    else
        watch_enable(reader->writable, !has_all);
}

static void on_writable(void *arg)
{
    struct reader *reader = arg;
    feed(reader);
    advance(reader->inflow);
}

void inflow_on_data(struct inflow *inflow, const struct msg_stdin *piece)
{
    const struct job *job = inflow->team->job;
    tree_send_down(inflow->team->tree, &inflow->children, MSG_STDIN, piece);
    if (job->local_count > 0 && (job->plan.spec.stdin_rank == STDIN_ALL || !inflow->children.count))
        bytebuf_add(&inflow->kept, piece->data.data, piece->data.size);
    inflow->received += piece->data.size;
    inflow->has_ended = piece->data.size == 0;
    for (uint32_t i = 0; i < job->local_count; i++)
        feed(&inflow->readers[i]);
    advance(inflow);
}

static void on_copy_readable(void *arg)
{
    static uint8_t scratch[READ_SIZE];
    struct inflow *inflow = arg;
    ssize_t got = read(inflow->copy_fd, scratch, sizeof scratch);
    if (got >= 0 || errno != EAGAIN)
        inflow_on_data(inflow, &(struct msg_stdin){inflow->team->job->plan.id,
                                                   {scratch, (size_t)MAX(got, 0)}});
}

void inflow_on_taken(struct inflow *inflow, uint32_t child, const struct msg_credit *taken)
{
    if (!idset_has(&inflow->children, child))
        return;
    inflow->child_positions[child - inflow->team->tree->children.first] = taken->bytes;
    advance(inflow);
}

void inflow_on_child_lost(struct inflow *inflow, uint32_t child)
{
    inflow_on_taken(inflow, child, &(struct msg_credit){.bytes = CREDIT_CLOSED});
}

bool inflow_is_direct(const struct inflow *inflow, uint32_t local_index)
{
    const struct job *job = inflow->team->job;
    return !inflow_needs_copy(job) && reads_stdin(job, job->local[local_index]);
}

static int open_pipe(struct reader *reader)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return -1;
    if (reader->inflow->team->job->plan.spec.stdin_rank != STDIN_ALL)
        fcntl(ends[1], F_SETPIPE_SZ, READ_SIZE);
    fcntl(ends[1], F_SETFL, O_NONBLOCK);
    reader->fd = ends[1];
    reader->writable = watch_writable(reader->fd, on_writable, reader);
    watch_enable(reader->writable, true);
    return ends[0];
}

int inflow_open_rank(struct inflow *inflow, uint32_t local_index, struct error *err)
{
    struct reader *reader = &inflow->readers[local_index];
    int fd;
    if (inflow_is_direct(inflow, local_index))
        fd = fcntl(inflow->real_fd, F_DUPFD_CLOEXEC, 0);
    else if (reader->position == CREDIT_CLOSED)
        fd = open("/dev/null", O_RDONLY | O_CLOEXEC);
    else
        fd = open_pipe(reader);
    if (fd < 0)
        error_errno(err, "cannot open its stdin");
    return fd;
}

void inflow_on_rank_exit(struct inflow *inflow, uint32_t local_index)
{
    struct reader *reader = &inflow->readers[local_index];
    if (reader->position == CREDIT_CLOSED)
        return;
    close_reader(reader);
    advance(inflow);
}

static void find_readers(struct inflow *inflow)
{
    const struct team *team = inflow->team;
    const struct job *job = team->job;
    uint32_t target = job->plan.spec.stdin_rank;
    bool copies = inflow_needs_copy(job);
    for (uint32_t i = 0; i < job->local_count; i++) {
        bool reads = copies && reads_stdin(job, job->local[i]);
        inflow->readers[i] = (struct reader){inflow, reads ? 0 : CREDIT_CLOSED, -1, NULL};
    }
    IDSET_FOREACH (&team->children, child) {
        if (copies && (target == STDIN_ALL || team_branch(team, target) == child))
            idset_add(&inflow->children, child);
    }
    if (copies && team_is_root(team)) {
        fcntl(inflow->copy_fd, F_SETFL, O_NONBLOCK);
        inflow->copy_readable = watch_readable(inflow->copy_fd, on_copy_readable, inflow);
        watch_enable(inflow->copy_readable, true);
    }
}

struct inflow *inflow_create(const struct team *team, int real_fd, int copy_fd)
{
    struct inflow *inflow = xmalloc(sizeof *inflow);
    *inflow = (struct inflow){
        .team = team,
        .real_fd = real_fd,
        .copy_fd = copy_fd,
        .readers = xcalloc(team->job->local_count, sizeof *inflow->readers),
        .child_positions = xcalloc(team->tree->children.count, sizeof *inflow->child_positions),
    };
    find_readers(inflow);
    return inflow;
}

void inflow_destroy(struct inflow *inflow)
{
    if (!inflow)
        return;
    for (uint32_t i = 0; i < inflow->team->job->local_count; i++)
        close_reader(&inflow->readers[i]);
    watch_destroy(inflow->copy_readable);
    idset_clear(&inflow->children);
    bytebuf_clear(&inflow->kept);
    free(inflow->child_positions);
    free(inflow->readers);
    free(inflow);
}
