#include "orted/shm/delivery.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "opal/event/loop.h"
#include "opal/util/files.h"
#include "opal/util/size.h"
#include "orted/shm/loader.h"

#define PIECE ((uint64_t)248 << 10) /* whole pages, which with a header fit in 256 KiB */
#define WINDOW (8 * PIECE)
#define RING (3 * WINDOW) /* more than a node without ranks ever has to pass on */
#define PROGRESS_SECONDS 0.2

struct delivery {
    const struct team *team;
    const struct job_spec *spec;
    struct stock *stock;
    const char *folder;
    const struct delivery_handlers *handlers;
    void *arg;

    struct segment **copies; /* by share */
    struct loader *loader;
    uint64_t total, held, sent, reported;
    uint64_t *taken; /* by child of this daemon */
    double last_shown;
    bool is_over;
};

/* A run of the stream that lies within one file, and within one block of it. */
struct piece {
    int fd;
    off_t offset;
    size_t size;
};

static bool keeps_copies(const struct delivery *delivery)
{
    return delivery->team->job->local_count > 0;
}

/* The copy of a file wraps around at this size. Fresh pages cost more than the copying does. */
static uint64_t wrap_size(const struct delivery *delivery)
{
    return keeps_copies(delivery) ? UINT64_MAX : RING;
}

static struct piece find_piece(const struct delivery *delivery, uint64_t at, uint64_t most)
{
    size_t file = 0;
    for (; at >= delivery->spec->shares[file].size; file++)
        at -= delivery->spec->shares[file].size;
    uint64_t file_size = delivery->spec->shares[file].size;
    return (struct piece){delivery->copies[file]->fd, (off_t)(at % wrap_size(delivery)),
                          MIN(MIN(most, PIECE - at % PIECE), file_size - at)};
}

static const char *host_of(const struct delivery *delivery)
{
    return delivery->team->job->hosts[delivery->team->tree->self].name;
}

static void show(const struct delivery *delivery, const char *text)
{
    if (team_is_root(delivery->team))
        delivery->handlers->on_progress(delivery->arg, text);
}

void delivery_stop(struct delivery *delivery)
{
    if (!delivery || delivery->is_over)
        return;
    delivery->is_over = true;
    loader_destroy(delivery->loader);
    delivery->loader = NULL;
    show(delivery, NULL);
}

static void fail(struct delivery *delivery, const struct error *err)
{
    delivery_stop(delivery);
    team_fail(delivery->team, err->text);
}

static bool seal(const struct delivery *delivery, size_t index, struct error *err)
{
    const struct share *share = &delivery->spec->shares[index];
    int fd = delivery->copies[index]->fd;
    char *target = path_of_descriptor(getpid(), fd);
    char *path = share_path(delivery->spec, index, delivery->folder);
    char *folder = xstrndup(path, (size_t)(strrchr(path, '/') - path));
    bool ok =
        (fcntl(fd, F_ADD_SEALS, F_SEAL_WRITE | F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) == 0 &&
         fchmod(fd, share->is_executable ? 0500 : 0400) == 0 && folder_make(folder, 0700) &&
         symlink(target, path) == 0) ||
        error_errno(err, "cannot keep %s on %s", share->path, host_of(delivery));
    delivery->copies[index]->users = delivery->team->job->local_count;
    free(folder);
    free(path);
    free(target);
    return ok;
}

static uint64_t taken_by_all(const struct delivery *delivery)
{
    uint64_t least = delivery->held;
    IDSET_FOREACH (&delivery->team->children, child) {
        least = MIN(least, delivery->taken[child - delivery->team->tree->children.first]);
    }
    return least;
}

static void send_piece(struct delivery *delivery)
{
    static uint8_t data[PIECE];
    struct piece piece = find_piece(delivery, delivery->sent, delivery->held - delivery->sent);
    ssize_t size = pread(piece.fd, data, piece.size, piece.offset);
    if (size != (ssize_t)piece.size)
        abort(); /* it is our own memory */
    delivery->sent += piece.size;
    tree_send_down(delivery->team->tree, &delivery->team->children, MSG_SHARE,
                   &(struct msg_stdin){delivery->team->job->plan.id, {data, piece.size}});
}

static void show_progress(struct delivery *delivery, uint64_t done)
{
    if (loop_now() < delivery->last_shown + PROGRESS_SECONDS)
        return;
    struct error line;
    error_set(&line, "sharing files: %s of %s", size_describe((double)done).text,
              size_describe((double)delivery->total).text);
    delivery->last_shown = loop_now();
    show(delivery, line.text);
}

static void drop_files_until(struct delivery *delivery, uint64_t end)
{
    uint64_t file_end = 0;
    for (size_t i = 0; i < delivery->spec->share_count; i++) {
        file_end += delivery->spec->shares[i].size;
        if (file_end <= end && delivery->copies[i]) {
            stock_remove(delivery->stock, delivery->copies[i]);
            delivery->copies[i] = NULL;
        }
    }
}

/* A node that keeps nothing can take no more than its children do. */
static void ask_for_more(struct delivery *delivery)
{
    uint64_t taken = keeps_copies(delivery) ? delivery->held : taken_by_all(delivery);
    if (!keeps_copies(delivery))
        drop_files_until(delivery, taken);
    /* Each report wakes the parent. Only a keeper holds any back, so that no chain runs dry. */
    uint64_t step = keeps_copies(delivery) && taken < delivery->total ? WINDOW / 2 : 1;
    if (delivery->loader) {
        loader_allow(delivery->loader, taken + 2 * WINDOW);
    } else if (!team_is_root(delivery->team) && taken >= delivery->reported + step) {
        tree_send_up(delivery->team->tree, MSG_SHARE_TAKEN,
                     &(struct msg_credit){delivery->team->job->plan.id, 0, taken});
        delivery->reported = taken;
    }
}

static void pass_on(struct delivery *delivery)
{
    const struct team *team = delivery->team;
    uint64_t done = taken_by_all(delivery);
    while (team->children.count > 0 && delivery->sent < MIN(delivery->held, done + WINDOW))
        send_piece(delivery);
    ask_for_more(delivery);
    if (done < delivery->total)
        show_progress(delivery, done);
    else
        delivery_stop(delivery);
}

static void advance(struct delivery *delivery, uint64_t held)
{
    struct error err;
    bool is_complete = held == delivery->total;
    delivery->held = held;
    for (size_t i = 0; is_complete && i < delivery->spec->share_count && keeps_copies(delivery);
         i++) {
        if (!seal(delivery, i, &err)) {
            fail(delivery, &err);
            return;
        }
    }
    pass_on(delivery);
    if (is_complete)
        delivery->handlers->on_complete(delivery->arg);
}

static void on_loaded(void *arg, uint64_t loaded, const char *failure)
{
    struct delivery *delivery = arg;
    struct error err;
    if (loaded == delivery->total) {
        loader_destroy(delivery->loader);
        delivery->loader = NULL;
    }
    if (failure) {
        error_set(&err, "%s", failure);
        fail(delivery, &err);
    } else {
        advance(delivery, loaded);
    }
}

void delivery_on_data(struct delivery *delivery, const struct dss_bytes *data)
{
    if (!delivery || delivery->is_over || delivery->held == delivery->total)
        return;
    struct error err;
    struct piece piece = find_piece(delivery, delivery->held, data->size);
    errno = ENOMEM;
    if (pwrite(piece.fd, data->data, piece.size, piece.offset) != (ssize_t)data->size) {
        error_errno(&err, "cannot keep the shared files on %s", host_of(delivery));
        fail(delivery, &err);
        return;
    }
    advance(delivery, delivery->held + piece.size);
}

void delivery_on_taken(struct delivery *delivery, uint32_t child, uint64_t bytes)
{
    if (!delivery || delivery->is_over || !idset_has(&delivery->team->children, child))
        return;
    delivery->taken[child - delivery->team->tree->children.first] = bytes;
    pass_on(delivery);
}

static bool explain_lack(const struct delivery *delivery, const struct share *share,
                         struct error *err)
{
    int cause = errno;
    error_set(err, "%s has no room for %s (%s)", host_of(delivery), share->path,
              size_describe((double)share->size).text);
    if (cause == EDQUOT)
        return error_set(err, "%s: the job's --shm-quota is %s", err->text,
                         size_describe((double)stock_quota(delivery->stock)).text);
    return error_set(err, "%s: %s", err->text,
                     cause == ENOMEM ? "too little memory is free" : strerror(cause));
}

static bool prepare(struct delivery *delivery, int *fds, struct error *err)
{
    for (size_t i = 0; i < delivery->spec->share_count; i++) {
        const struct share *share = &delivery->spec->shares[i];
        struct segment *copy = stock_add(delivery->stock, SEGMENT_FILE,
                                         share->name ? share->name : basename(share->path),
                                         keeps_copies(delivery) ? share->size : 0, false);
        if (!copy)
            return explain_lack(delivery, share, err);
        delivery->copies[i] = copy;
        fds[i] = copy->fd;
    }
    if (team_is_root(delivery->team))
        delivery->loader =
            loader_start(delivery->spec, fds, wrap_size(delivery), on_loaded, delivery, err);
    return delivery->loader || !team_is_root(delivery->team);
}

struct delivery *delivery_start(const struct team *team, struct stock *stock, const char *folder,
                                const struct delivery_handlers *handlers, void *arg)
{
    const struct job_spec *spec = &team->job->plan.spec;
    struct delivery *delivery = xmalloc(sizeof *delivery);
    *delivery = (struct delivery){.team = team,
                                  .spec = spec,
                                  .stock = stock,
                                  .folder = folder,
                                  .handlers = handlers,
                                  .arg = arg,
                                  .copies = xcalloc(spec->share_count, sizeof(struct segment *)),
                                  .taken = xcalloc(team->tree->children.count, sizeof(uint64_t)),
                                  .total = job_spec_shared_bytes(spec),
                                  .last_shown = loop_now()};
    int *fds = xcalloc(spec->share_count, sizeof *fds);
    struct error err;
    if (!prepare(delivery, fds, &err))
        fail(delivery, &err);
    else if (delivery->loader)
        ask_for_more(delivery);
    else if (delivery->total == 0)
        advance(delivery, 0);
    free(fds);
    return delivery;
}

void delivery_destroy(struct delivery *delivery)
{
    if (!delivery)
        return;
    loader_destroy(delivery->loader);
    free(delivery->copies);
    free(delivery->taken);
    free(delivery);
}
