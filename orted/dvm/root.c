#include "orted/dvm/root.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <unistd.h>

#include "opal/event/loop.h"
#include "opal/net/fdpass.h"
#include "opal/util/files.h"
#include "opal/util/log.h"
#include "orted/dvm/hosts.h"
#include "orted/dvm/progress.h"
#include "orted/dvm/root_job.h"
#include "orted/dvm/survey.h"
#include "orted/iof/outlet.h"
#include "orted/job/place.h"
#include "orted/job/settings.h"
#include "orted/odls/hints.h"

#define FIRST_JOB 1

struct root {
    struct daemon *daemon;
    struct link *client;
    int fds[CLIENT_FDS];
    struct job_spec spec;
    struct hosts hosts;
    struct placement placement;
    struct root_job *job;
    struct progress *progress;
    struct idset lost;
};

static void on_job_done(void *arg, int status, const char *text)
{
    struct root *root = arg;
    message_send(root->client, MSG_DONE, &(struct msg_status){FIRST_JOB, status, (char *)text});
    daemon_stop(root->daemon);
}

static bool place_on_surveyed_hosts(struct root *root, struct error *err)
{
    const hwloc_topology_t *by_daemon = survey_topologies(root->daemon->survey, err);
    if (!by_daemon)
        return false;
    const struct hosts *hosts = &root->hosts;
    hwloc_topology_t *by_host = xcalloc(hosts->list.count, sizeof(hwloc_topology_t));
    for (size_t i = 0; i < hosts->list.count; i++)
        by_host[i] = by_daemon[hosts->daemon_of[i]];
    bool ok = place_job(&root->spec, &hosts->list, by_host, &root->placement, err);
    free(by_host);
    return ok;
}

/* Takes the spec. */
static void make_plan(struct root *root, struct job_plan *plan)
{
    const struct daemon *daemon = root->daemon;
    uint64_t secret = 0;
    getentropy(&secret, sizeof secret);
    *plan = (struct job_plan){
        .id = FIRST_JOB,
        .name = xasprintf("orted-%016" PRIx64 "@%d", secret, FIRST_JOB),
        .spec = root->spec,
        .universe_size = root->placement.slots,
        .stdio = outlet_inspect(&root->fds[CLIENT_STDOUT]),
        .nodes_share_host = daemon->wiring.plm && daemon->wiring.plm->simulates_nodes,
    };
    root->spec = (struct job_spec){0};
    struct placement *placement = &root->placement;
    if (plan->universe_size < placement->size)
        plan->universe_size = placement->size;
    for (uint32_t rank = 0; rank < placement->size; rank++)
        placement->host_of[rank] = root->hosts.daemon_of[placement->host_of[rank]];
    map_build(&plan->map, placement->host_of, placement->size, daemon->roster.host_count);
    hints_decide(plan, survey_devices(daemon->survey));
}

void root_on_ready(struct root *root)
{
    struct error err;
    progress_destroy(root->progress);
    root->progress = NULL;
    if (!root_job_is_waiting(root->job))
        return;
    if (!root->placement.host_of && !place_on_surveyed_hosts(root, &err)) {
        root_job_fail(root->job, EXIT_RUNTIME, err.text);
        return;
    }
    struct job_plan plan;
    make_plan(root, &plan);
    if (root_job_launch(root->job, &plan, root->fds))
        message_send(root->client, MSG_STDIN_WANTED, &(struct msg_status){.job = FIRST_JOB});
}

/* Where the slots are known, a bad request costs no login, and unused hosts get no daemon. */
static bool choose_daemons(struct root *root, struct msg_welcome *roster, struct error *err)
{
    roster->wants_topology = place_needs_topologies(&root->spec, &root->hosts.list);
    if (roster->wants_topology) {
        hosts_number(&root->hosts, NULL, roster);
        return true;
    }
    if (!place_job(&root->spec, &root->hosts.list, NULL, &root->placement, err))
        return false;
    struct idset used = {0};
    for (uint32_t rank = 0; rank < root->placement.size; rank++)
        idset_add(&used, root->placement.host_of[rank]);
    hosts_number(&root->hosts, &used, roster);
    idset_clear(&used);
    return true;
}

static bool start_tree(struct root *root, struct error *err)
{
    struct daemon *daemon = root->daemon;
    struct wiring *wiring = &daemon->wiring;
    struct msg_welcome roster = {.daemon = ROOT_DAEMON, .fanout = setting_number("fanout")};
    if (!hosts_find(&root->hosts, err) || !choose_daemons(root, &roster, err))
        return false;
    bool is_alone = roster.host_count == 1 && !setting_text("plm") && !setting_text("oob");
    if (!is_alone && !frameworks_wiring(wiring, err)) {
        message_free(MSG_WELCOME, &roster);
        return false;
    }
    /* A channel leads only to the daemon that started it. */
    if (wiring->root_starts_all && !wiring->oob->listen)
        roster.fanout = (uint32_t)roster.host_count;
    getentropy(daemon->key, sizeof daemon->key);
    root->progress = progress_create(daemon, root->client);
    daemon_start(daemon, &roster, NULL);
    return true;
}

static void on_submit(struct root *root, struct msg_submit *submit)
{
    struct error err;
    frameworks_configure(&submit->settings);
    link_keep_alive(root->client, setting_seconds("link_timeout"), false);
    root->spec = submit->spec;
    submit->spec = (struct job_spec){0};
    root->job = root_job_create(root->daemon, &root->spec, on_job_done, root);
    if (!start_tree(root, &err))
        root_job_fail(root->job, EXIT_RUNTIME, err.text);
}

void root_on_message(struct root *root, const struct envelope *envelope, union message *message)
{
    if (root->daemon->is_stopping)
        return;
    if (envelope->type == MSG_SUBMIT && !root->job)
        on_submit(root, &message->submit);
    else if (envelope->type == MSG_INTERRUPT && root->job)
        root_job_interrupt(root->job, &message->signal);
    else if (envelope->type == MSG_FAILED)
        root_job_fail(root->job, message->status.status, message->status.text);
    else if (envelope->type == MSG_WAITING && root->progress)
        progress_note(root->progress, &message->waiting);
}

bool root_on_lost(struct root *root, const struct msg_lost *lost)
{
    if (!idset_add(&root->lost, lost->daemon))
        return false;
    root_job_on_lost(root->job, lost);
    return true;
}

void root_on_stop(struct root *root)
{
    progress_destroy(root->progress);
    root->progress = NULL;
    root_job_destroy(root->job);
    root->job = NULL;
    for (int i = 0; i < CLIENT_FDS; i++)
        fd_close(&root->fds[i]);
}

static void on_client_message(void *arg, const struct envelope *envelope, union message *message)
{
    root_on_message(arg, envelope, message);
}

static void on_client_frame(void *arg, const uint8_t *data, size_t size)
{
    struct root *root = arg;
    message_receive(root->client, data, size, on_client_message, root);
}

static void on_client_gone(void *arg, const char *reason)
{
    struct root *root = arg;
    if (strcmp(reason, LINK_CLOSED) != 0)
        log_error("the daemon cannot talk to prun: %s", reason);
    root->daemon->exit_status = EXIT_RUNTIME;
    daemon_stop(root->daemon);
}

static void print_usage(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    struct timeval cpu;
    timeradd(&usage.ru_utime, &usage.ru_stime, &cpu);
    struct link_traffic traffic = link_total_traffic();
    log_error("root used cpu=%ld.%03ld max_rss=%ld sent=%" PRIu64 " received=%" PRIu64, cpu.tv_sec,
              cpu.tv_usec / 1000, usage.ru_maxrss * 1024, traffic.sent, traffic.received);
}

void root_serve(struct daemon *daemon)
{
    static const struct link_handlers handlers = {on_client_frame, on_client_gone};
    struct root root = {.daemon = daemon};
    if (!fdpass_receive(STDIN_FILENO, root.fds, CLIENT_FDS)) {
        log_error("the daemon got no descriptors from prun: %s", strerror(errno));
        daemon->exit_status = EXIT_RUNTIME;
        return;
    }
    int fd = dup(STDIN_FILENO);
    root.client = link_create(&(struct stream){.in_fd = fd, .out_fd = fd}, MESSAGE_PROTOCOL,
                              &handlers, &root);
    daemon->root = &root;
    loop_run();
    daemon->root = NULL;
    if (setting_flag("timing"))
        print_usage();
    link_destroy(root.client);
    dss_free_record(&job_spec_record, &root.spec);
    hosts_clear(&root.hosts);
    idset_clear(&root.lost);
    free(root.placement.host_of);
}
