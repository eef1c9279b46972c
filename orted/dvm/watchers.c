#include "orted/dvm/watchers.h"

#include <stdlib.h>
#include <utlist.h>

#include "opal/util/log.h"
#include "orted/dvm/accountant.h"

struct watcher {
    struct root *root;
    struct link *link; /* NULL: it is the DVM's own */
    struct audience audience;
    char *failure;
    struct watcher *prev, *next;
};

static void destroy(struct watcher *watcher)
{
    DL_DELETE(watcher->root->watchers, watcher);
    hub_leave(&watcher->root->hub, &watcher->audience);
    free(watcher->failure);
    free(watcher);
}

static void finish(struct watcher *watcher)
{
    intake_answer(watcher->link, watcher->failure ? EXIT_FAILURE : EXIT_SUCCESS, watcher->failure);
    destroy(watcher);
}

/* A detached DVM has no stderr, so its next submitter is told. */
static void on_news(void *arg, const char *text, bool is_vital)
{
    struct watcher *watcher = arg;
    struct root *root = watcher->root;
    char **trouble = watcher->link ? &watcher->failure : &root->trouble;
    if (text && !watcher->link && is_vital)
        root->daemon->exit_status = EXIT_RUNTIME;
    if (text && !watcher->link && !root->is_detached && watcher->audience.has_joined)
        log_error("%s", text);
    else if (text && !*trouble)
        *trouble = xstrdup(text);
    if (text)
        return;
    finish(watcher);
    intake_stop_if_idle(root);
}

static struct watcher *add(struct root *root, struct link *link, struct audience audience,
                           const struct strv *settings)
{
    struct watcher *watcher = xmalloc(sizeof *watcher);
    *watcher = (struct watcher){.root = root, .link = link, .audience = audience};
    watcher->audience.on_news = on_news;
    watcher->audience.arg = watcher;
    DL_APPEND(root->watchers, watcher);
    hub_join(&root->hub, &watcher->audience, settings);
    if (watcher->audience.listeners)
        return watcher;
    finish(watcher);
    return NULL;
}

bool watchers_add_own(struct root *root, const struct strv *settings, struct error *err)
{
    add(root, NULL, (struct audience){.out_fd = -1, .err_fd = -1}, settings);
    return !root->trouble || error_set(err, "%s", root->trouble);
}

void watchers_add_client(struct root *root, struct client *client, uint32_t job)
{
    struct submission *each;
    DL_SEARCH_SCALAR(root->queue.jobs, each, id, job);
    if (job && (!each || each->leader->is_over)) {
        intake_answer(client->link, EXIT_FAILURE, "the job has ended");
        return;
    }
    struct audience audience = {
        .family = each ? each->leader->id : 0, .out_fd = client->fds[CLIENT_STDOUT], .err_fd = -1};
    if (!add(root, client->link, audience, &(struct strv){0}))
        return;
    message_send(client->link, MSG_PROGRESS, &(struct msg_status){0});
    monitor_review(&root->monitor);
    for (each = root->queue.jobs; each; each = each->next)
        if (each->accountant)
            accountant_review(each->accountant);
}

void watchers_remove(struct root *root, const struct link *link)
{
    for (struct watcher *each = root->watchers, *next; each; each = next) {
        next = each->next;
        if (!link || each->link == link)
            destroy(each);
    }
}

bool watchers_close(struct root *root, uint32_t job)
{
    for (struct watcher *each = root->watchers; each; each = each->next)
        if (!job || each->audience.family == job)
            hub_close(&each->audience);
    return root->watchers != NULL;
}
