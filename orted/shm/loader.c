#include "orted/shm/loader.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/param.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "opal/event/loop.h"
#include "opal/util/files.h"

#define STEP ((uint64_t)512 << 10)

struct load_item {
    struct share share;
    int fd;
};

struct loader {
    atomic_int owners; /* the loop, and the thread */
    struct load_item *items;
    size_t count;
    uint64_t wrap_size;
    atomic_uint_fast64_t loaded, allowed;
    sem_t may_go_on;
    atomic_bool has_failed;
    struct error failure;
    int news;

    struct watch *watch;
    loader_fn *fn;
    void *arg;
};

static void release(struct loader *loader)
{
    if (--loader->owners > 0)
        return;
    for (size_t i = 0; i < loader->count; i++) {
        dss_free_record(&share_record, &loader->items[i].share);
        fd_close(&loader->items[i].fd);
    }
    fd_close(&loader->news);
    free(loader->items);
    free(loader);
}

static void announce(struct loader *loader, uint64_t loaded)
{
    loader->loaded = loaded;
    eventfd_write(loader->news, 1);
}

static bool is_unchanged(int file, const struct share *share)
{
    struct stat status;
    return fstat(file, &status) == 0 && (uint64_t)status.st_size == share->size &&
           share_version(&status) == share->version;
}

static bool copy(struct loader *loader, int file, const struct load_item *item)
{
    const struct share *share = &item->share;
    uint64_t start = loader->loaded, done = 0;
    ssize_t moved = 1;
    while (done < share->size && moved > 0 && loader->owners > 1 && is_unchanged(file, share)) {
        announce(loader, start + done);
        while (loader->loaded >= loader->allowed)
            sem_wait(&loader->may_go_on);
        uint64_t offset = done % loader->wrap_size;
        lseek(item->fd, (off_t)offset, SEEK_SET);
        moved = sendfile(item->fd, file, NULL,
                         MIN(MIN(STEP, loader->wrap_size - offset), share->size - done));
        done += (uint64_t)MAX(moved, 0);
    }
    if (moved < 0)
        return error_errno(&loader->failure, "cannot copy %s to memory", share->path);
    if (done < share->size || !is_unchanged(file, share))
        return error_set(&loader->failure, "%s has changed since the job was submitted",
                         share->path);
    announce(loader, start + done);
    return true;
}

static void *run(void *arg)
{
    struct loader *loader = arg;
    bool ok = true;
    for (struct load_item *item = loader->items; item < loader->items + loader->count && ok;
         item++) {
        int file = open(item->share.path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
        ok = file >= 0 ? copy(loader, file, item)
                       : error_errno(&loader->failure, "cannot read %s", item->share.path);
        fd_close(&file);
        fd_close(&item->fd);
    }
    loader->has_failed = !ok;
    eventfd_write(loader->news, 1);
    release(loader);
    return NULL;
}

static void on_news(void *arg)
{
    struct loader *loader = arg;
    struct error failure = {""};
    eventfd_read(loader->news, &(eventfd_t){0});
    if (loader->has_failed)
        failure = loader->failure;
    loader->fn(loader->arg, loader->loaded, *failure.text ? failure.text : NULL);
}

struct loader *loader_start(const struct job_spec *spec, const int *fds, uint64_t wrap_size,
                            loader_fn *fn, void *arg, struct error *err)
{
    struct loader *loader = xmalloc(sizeof *loader);
    *loader = (struct loader){.owners = 2,
                              .items = xcalloc(spec->share_count, sizeof *loader->items),
                              .count = spec->share_count,
                              .wrap_size = wrap_size,
                              .news = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
                              .fn = fn,
                              .arg = arg};
    bool has_fds = loader->news >= 0;
    for (size_t i = 0; i < loader->count; i++) {
        dss_copy_record(&share_record, &loader->items[i].share, &spec->shares[i]);
        loader->items[i].fd = fcntl(fds[i], F_DUPFD_CLOEXEC, 0);
        has_fds &= loader->items[i].fd >= 0;
    }
    sem_init(&loader->may_go_on, 0, 0);
    pthread_t thread;
    int error = has_fds ? pthread_create(&thread, NULL, run, loader) : EMFILE;
    if (error) {
        errno = error;
        error_errno(err, "cannot start to read the files");
        loader->owners = 1;
        release(loader);
        return NULL;
    }
    pthread_detach(thread);
    loader->watch = watch_readable(loader->news, on_news, loader);
    watch_enable(loader->watch, true);
    return loader;
}

void loader_allow(struct loader *loader, uint64_t bytes)
{
    loader->allowed = bytes;
    sem_post(&loader->may_go_on);
}

void loader_destroy(struct loader *loader)
{
    if (!loader)
        return;
    watch_destroy(loader->watch);
    loader_allow(loader, UINT64_MAX); /* so that it wakes, and finds itself alone */
    release(loader);
}
