#include "orted/tools/ctl/roots.h"

#include <stdlib.h>
#include <string.h>
#include <utlist.h>

#include "opal/util/files.h"
#include "orted/job/settings.h"
#include "orted/odls/rendezvous.h"
#include "orted/tools/control.h"

static void keep_jobs_of(struct msg_census *census, uint32_t pid)
{
    size_t kept = 0;
    for (size_t i = 0; i < census->job_count; i++) {
        if ((uint32_t)census->jobs[i].submitter == pid)
            census->jobs[kept++] = census->jobs[i];
        else
            dss_free_record(&census_job_record, &census->jobs[i]);
    }
    census->job_count = kept;
}

static void forget(struct known_root *root)
{
    DL_DELETE(root->all->each, root);
    if (root->call)
        control_end_ask(root->call);
    fd_close(&root->socket);
    message_free(MSG_CENSUS, &root->census);
    free(root->path);
    free(root);
}

static void on_end(void *arg)
{
    struct known_root *root = arg;
    struct roots *roots = root->all;
    root->is_silent = !control_end_ask(root->call);
    root->call = NULL;
    message_free(MSG_CENSUS, &root->census);
    root->census = root->next_census;
    root->next_census = (struct msg_census){0};
    if (roots->pid)
        keep_jobs_of(&root->census, roots->pid);
    if (root->is_silent && rendezvous_has_closed(root->socket))
        forget(root);
    else
        fd_close(&root->socket);
    roots->on_change(roots->arg);
}

static void add_new(struct roots *roots)
{
    struct strv paths = {0};
    rendezvous_list(setting_text("dvm"), &paths);
    for (size_t i = 0; i < paths.count; i++) {
        struct known_root *root = roots->each;
        while (root && strcmp(root->path, paths.items[i]) != 0)
            root = root->next;
        if (root)
            continue;
        root = xmalloc(sizeof *root);
        *root = (struct known_root){.path = xstrdup(paths.items[i]), .all = roots, .socket = -1};
        DL_APPEND(roots->each, root);
    }
    strv_clear(&paths);
}

static void ask_all(struct roots *roots, const struct msg_ask *ask, double patience)
{
    add_new(roots);
    for (struct known_root *root = roots->each, *next; root; root = next) {
        next = root->next;
        if (root->call) {
            root->is_silent |= loop_now() - root->asked_at > 2 * ASK_PATIENCE;
        } else if ((root->socket = rendezvous_open(root->path)) < 0) {
            forget(root);
        } else {
            root->pid = local_peer(root->socket);
            root->asked_at = loop_now();
            root->call =
                control_begin_ask(root->socket, ask, patience, &root->next_census, on_end, root);
        }
    }
}

/* To give up and ask again would fill the backlog of a stopped root. */
void roots_refresh(struct roots *roots, const struct msg_ask *ask)
{
    ask_all(roots, ask, 0);
}

static struct known_root *find_with_jobs(const struct roots *roots)
{
    struct known_root *root = roots->each;
    while (root && root->census.job_count == 0)
        root = root->next;
    return root;
}

/* A prun has one root, so once that is found the others do not matter. */
static bool is_complete(const struct roots *roots)
{
    const struct known_root *root = roots->each;
    while (root && !root->call)
        root = root->next;
    return !root || (roots->pid && find_with_jobs(roots));
}

static void stop_loop(void *arg)
{
    loop_stop();
}

static bool check_named_dvm(const char *name, struct error *err)
{
    int socket = rendezvous_connect(name, err);
    bool exists = socket >= 0;
    fd_close(&socket);
    return exists;
}

static bool check_choice(const struct roots *roots, struct error *err)
{
    const char *dvm = setting_text("dvm");
    const struct known_root *silent = roots->each;
    while (silent && !silent->is_silent)
        silent = silent->next;
    if (roots->pid ? find_with_jobs(roots) != NULL : !dvm || (roots->each && !silent))
        return true;
    if (dvm)
        return check_named_dvm(dvm, err) &&
               error_set(err, silent ? "the DVM %s is silent" : "the DVM %s has no such job", dvm);
    if (silent)
        return error_set(err, "found no job of process %u, but the daemon with pid %d is silent",
                         roots->pid, silent->pid);
    return error_set(err, "process %u is no prun of yours with a running job", roots->pid);
}

bool roots_ask(struct roots *roots, uint32_t pid, const struct msg_ask *ask, struct error *err)
{
    *roots = (struct roots){.pid = pid, .on_change = stop_loop};
    ask_all(roots, ask, ASK_PATIENCE);
    while (!is_complete(roots))
        loop_run();
    return check_choice(roots, err);
}

void roots_clear(struct roots *roots)
{
    for (struct known_root *root = roots->each, *next; root; root = next) {
        next = root->next;
        forget(root);
    }
}

int roots_connect(uint32_t pid, uint32_t *job, struct error *err)
{
    if (!pid)
        return rendezvous_connect(setting_text("dvm"), err);
    struct roots roots;
    int socket = -1;
    const struct known_root *root =
        roots_ask(&roots, pid, &(struct msg_ask){0}, err) ? find_with_jobs(&roots) : NULL;
    if (root) {
        *job = root->census.jobs->id;
        socket = rendezvous_open(root->path);
        error_set(err, "the job has ended");
    }
    roots_clear(&roots);
    return socket;
}

bool roots_ask_one(uint32_t pid, const struct msg_ask *ask, struct msg_census *census,
                   struct error *err)
{
    int socket = roots_connect(pid, &(uint32_t){0}, err);
    bool ok = socket >= 0 && control_ask(socket, ask, census, err);
    fd_close(&socket);
    if (ok && ask->host && census->node_count == 0)
        return error_set(err, "the %s has no node named %s", pid ? "job" : "DVM", ask->host);
    return ok;
}
