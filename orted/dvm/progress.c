#include "orted/dvm/progress.h"

#include <stdlib.h>

#include "opal/event/loop.h"

#define INTERVAL_SECONDS 0.6 /* long enough to hear from every daemon that waits */
#define MAX_NAMES 4

struct progress {
    const struct daemon *daemon;
    struct link *client;
    double started;
    struct idset awaited;
    struct watch *timer;
    bool is_shown;
};

static void show(void *arg)
{
    struct progress *progress = arg;
    struct strv names = {0};
    IDSET_FOREACH (&progress->awaited, id) {
        if (names.count < MAX_NAMES)
            strv_add(&names, daemon_name(progress->daemon, id));
    }
    if (progress->awaited.count > MAX_NAMES)
        strv_take(&names, xasprintf("and %u more", progress->awaited.count - MAX_NAMES));
    char *list = strv_join(&names, ", ");
    char *text = xasprintf("%.0f s: waiting for %s", loop_now() - progress->started, list);
    message_send(progress->client, MSG_PROGRESS, &(struct msg_status){.text = text});
    progress->is_shown = true;
    idset_clear(&progress->awaited);
    free(text);
    free(list);
    strv_clear(&names);
}

void progress_note(struct progress *progress, const struct msg_waiting *waiting)
{
    for (size_t i = 0; i < waiting->count; i++)
        if (waiting->daemons[i] < progress->daemon->roster.host_count)
            idset_add(&progress->awaited, waiting->daemons[i]);
    if (!watch_is_pending(progress->timer))
        watch_after(progress->timer, INTERVAL_SECONDS);
}

struct progress *progress_create(const struct daemon *daemon, struct link *client)
{
    struct progress *progress = xmalloc(sizeof *progress);
    *progress = (struct progress){.daemon = daemon,
                                  .client = client,
                                  .started = loop_now(),
                                  .timer = watch_timer(show, progress)};
    return progress;
}

void progress_destroy(struct progress *progress)
{
    if (!progress)
        return;
    if (progress->is_shown)
        message_send(progress->client, MSG_PROGRESS, &(struct msg_status){0});
    watch_destroy(progress->timer);
    idset_clear(&progress->awaited);
    free(progress);
}
