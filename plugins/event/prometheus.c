/* Keeps a text file for the node exporter. A thread writes it, so that a burst of events costs one
 * write a second, and the last of them shows without waiting for another. */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "opal/util/files.h"
#include "plugins/event/prometheus_metrics.h"
#include "plugins/event/prometheus_series.h"

#define SECONDS_BETWEEN_WRITES 1

struct prometheus {
    char *path;
    pthread_t writer;
    pthread_mutex_t lock; /* for all below */
    pthread_cond_t wakeup;
    json_t *metrics;
    bool is_stale, is_ending, has_failed;
    struct error failure;
};

/* The exporter reads only names that end with ".prom", and runs as another user. */
static bool replace_file(const char *path, const char *text, struct error *err)
{
    char *draft = xasprintf("%s.XXXXXX", path);
    int fd = mkostemp(draft, O_CLOEXEC);
    bool ok = fd >= 0 && fchmod(fd, 0644) == 0 && fd_write_all(fd, text, strlen(text));
    ok = fd >= 0 && close(fd) == 0 && ok && rename(draft, path) == 0;
    if (!ok)
        error_errno(err, "cannot write %s", path);
    if (!ok && fd >= 0)
        unlink(draft);
    free(draft);
    return ok;
}

/* Lets go of the lock while the disk works. */
static void write_metrics(struct prometheus *self)
{
    char *text = series_text(self->metrics);
    self->is_stale = false;
    pthread_mutex_unlock(&self->lock);
    bool ok = replace_file(self->path, text, &self->failure);
    free(text);
    pthread_mutex_lock(&self->lock);
    self->has_failed = !ok;
}

static void rest(struct prometheus *self)
{
    struct timespec until;
    clock_gettime(CLOCK_MONOTONIC, &until);
    until.tv_sec += SECONDS_BETWEEN_WRITES;
    while (!self->is_ending &&
           pthread_cond_clockwait(&self->wakeup, &self->lock, CLOCK_MONOTONIC, &until) == 0)
        continue;
}

static void *keep_file(void *arg)
{
    struct prometheus *self = arg;
    pthread_mutex_lock(&self->lock);
    while (!self->has_failed && (self->is_stale || !self->is_ending)) {
        if (self->is_stale) {
            write_metrics(self);
            rest(self);
        } else {
            pthread_cond_wait(&self->wakeup, &self->lock);
        }
    }
    pthread_mutex_unlock(&self->lock);
    return NULL;
}

/* A rename must hit what a link points to, and never a device. */
static char *file_to_replace(const char *setting, struct error *err)
{
    if (!setting) {
        error_set(err, "it needs --prometheus FILE");
        return NULL;
    }
    char *path = realpath(setting, NULL);
    if (!path)
        path = xstrdup(setting);
    struct stat status;
    if (lstat(path, &status) < 0 || S_ISREG(status.st_mode))
        return path;
    error_set(err, "%s is not a regular file", setting);
    free(path);
    return NULL;
}

static void release(struct prometheus *self)
{
    json_decref(self->metrics);
    free(self->path);
    free(self);
}

static void *create(const struct event_host *host, struct error *err)
{
    char *path = file_to_replace(host->setting(host, "prometheus"), err);
    if (!path)
        return NULL;
    struct prometheus *self = xmalloc(sizeof *self);
    *self = (struct prometheus){.path = path,
                                .lock = PTHREAD_MUTEX_INITIALIZER,
                                .wakeup = PTHREAD_COND_INITIALIZER,
                                .metrics = metrics_create()};
    char *text = series_text(self->metrics);
    bool ok = replace_file(path, text, err);
    free(text);
    if (ok) {
        errno = pthread_create(&self->writer, NULL, keep_file, self);
        if (errno == 0)
            return self;
        error_errno(err, "cannot start a thread");
    }
    release(self);
    return NULL;
}

static bool check_writer(const struct prometheus *self, struct error *err)
{
    return !self->has_failed || error_set(err, "%s", self->failure.text);
}

static bool report(void *sink, const struct orted_event *event, bool is_last, struct error *err)
{
    (void)is_last;
    struct prometheus *self = sink;
    pthread_mutex_lock(&self->lock);
    metrics_apply(self->metrics, event);
    if (!self->is_stale)
        pthread_cond_signal(&self->wakeup);
    self->is_stale = true;
    bool ok = check_writer(self, err);
    pthread_mutex_unlock(&self->lock);
    return ok;
}

static bool destroy(void *sink, struct error *err)
{
    struct prometheus *self = sink;
    pthread_mutex_lock(&self->lock);
    self->is_ending = true;
    pthread_cond_signal(&self->wakeup);
    pthread_mutex_unlock(&self->lock);
    pthread_join(self->writer, NULL);
    bool ok = check_writer(self, err);
    release(self);
    return ok;
}

const struct event_component event_prometheus_component = {
    .base = {.name = "prometheus", .interface_version = EVENT_INTERFACE_VERSION},
    .wants = EVENT_WANTS_SAMPLES | EVENT_WANTS_NODES,
    .create = create,
    .report = report,
    .destroy = destroy,
};
