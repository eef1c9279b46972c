#include "orted/dvm/daemon.h"
#include "orted/dvm/guardian.h"

#include <malloc.h>
#include <stdlib.h>
#include <unistd.h>

#include "opal/event/loop.h"
#include "opal/proc/reap.h"
#include "opal/proc/signals.h"
#include "opal/proc/spawn.h"
#include "opal/util/files.h"
#include "opal/util/log.h"
#include "orted/dvm/children.h"
#include "orted/dvm/node_jobs.h"
#include "orted/dvm/probe.h"
#include "orted/dvm/root.h"
#include "orted/dvm/survey.h"
#include "orted/job/settings.h"
#include "orted/pmi/host.h"

#define USUAL_DESCRIPTORS 2048

const char *daemon_name(const struct daemon *daemon, uint32_t id)
{
    return daemon->roster.hosts[id].name;
}

bool daemon_is_lost(const struct daemon *daemon, uint32_t id)
{
    return shape_is_within_any(daemon->tree->shape, id, &daemon->lost);
}

static void on_lost(struct daemon *daemon, const struct msg_lost *lost)
{
    if (daemon_is_lost(daemon, lost->daemon))
        return;
    idset_add(&daemon->lost, lost->daemon);
    if (daemon->root)
        root_on_lost(daemon->root, lost);
    if (daemon->is_stopping)
        return;
    tree_send_down(daemon->tree, NULL, MSG_LOST, lost);
    requests_fail_subtree(&daemon->requests, daemon->tree->shape, lost->daemon);
    node_jobs_on_daemon_lost(daemon, lost->daemon);
}

static void on_launch(struct daemon *daemon, struct job_plan *plan)
{
    struct msg_status failure = {.job = plan->id, .status = EXIT_RUNTIME};
    struct error err;
    struct job *job =
        job_create(plan, daemon->roster.hosts, daemon->roster.host_count, daemon->tree->self, &err);
    if (job) {
        node_job_launch(daemon, job, NULL);
        return;
    }
    failure.text = err.text;
    tree_send(daemon->tree, ROOT_DAEMON, MSG_FAILED, &failure);
}

static void on_message(void *arg, const struct envelope *envelope, union message *message)
{
    struct daemon *daemon = arg;
    if (daemon->is_stopping)
        return;
    switch (envelope->type) {
    case MSG_READY:
        survey_add(daemon->survey, envelope->from, &message->ready);
        break;
    case MSG_LISTENING:
        children_on_listening(daemon->children, &message->contact);
        break;
    case MSG_LOST:
        on_lost(daemon, &message->lost);
        break;
    case MSG_PROBE:
        probe_serve(daemon, &message->probe);
        break;
    case MSG_READINGS:
        requests_end(&daemon->requests, message->readings.request, REQUEST_ANSWERED, message);
        break;
    case MSG_CENSUS:
        requests_end(&daemon->requests, message->census.request, REQUEST_ANSWERED, message);
        break;
    case MSG_ASK:
    case MSG_WAITING:
    case MSG_STEP_SIGNAL:
    case MSG_FAILED:
    case MSG_SPAWN:
    case MSG_MEET:
        if (daemon->root)
            root_on_message(daemon->root, envelope, message);
        break;
    case MSG_LAUNCH:
        on_launch(daemon, &message->launch);
        break;
    default:
        node_jobs_on_message(daemon, envelope, message);
    }
}

void daemon_report_lost(struct daemon *daemon, struct msg_lost lost)
{
    uint32_t id = lost.daemon;
    if (range_has(daemon->tree->children, id))
        node_jobs_list_finished(daemon, &lost);
    tree_send(daemon->tree, ROOT_DAEMON, MSG_LOST, &lost);
    free(lost.finished_jobs);
    if (range_has(daemon->tree->children, id) && idset_add(&daemon->lost_children, id)) {
        tree_detach(daemon->tree, id);
        node_jobs_on_child_lost(daemon, id);
    }
}

static void on_link_lost(void *arg, uint32_t neighbour, const char *reason)
{
    struct daemon *daemon = arg;
    if (neighbour > daemon->tree->self) {
        children_on_link_lost(daemon->children, neighbour, reason);
        return;
    }
    log_debug("stopping, since the parent has gone: %s", reason);
    daemon_stop(daemon);
}

/* All daemons of one launch command get it, so the first speaks for them. */
static void pass_on_step_signal(struct daemon *daemon, int signal)
{
    if (daemon->tree && daemon->tree->self == ROOT_DAEMON + 1 && daemon->wiring.plm->name_variable)
        tree_send_up(daemon->tree, MSG_STEP_SIGNAL, &(struct msg_signal){.signal = signal});
}

/* A scheduler signals the daemons with the ranks, which must get their grace time. */
static void on_signal(void *arg, const struct signalfd_siginfo *info)
{
    struct daemon *daemon = arg;
    if (info->ssi_signo == SIGCHLD) {
        reap_children();
        return;
    }
    if (info->ssi_signo == SIGUSR1 || info->ssi_signo == SIGUSR2) {
        pass_on_step_signal(daemon, (int)info->ssi_signo);
        return;
    }
    struct error why;
    if (getppid() == daemon->guardian)
        error_set(&why, "got %s", signal_name((int)info->ssi_signo).text);
    else
        error_set(&why, "lost its guardian process");
    if (daemon->jobs) {
        node_jobs_fail(daemon, why.text);
        if (daemon->root)
            root_wind_down(daemon->root, NULL);
    } else if (!daemon->is_stopping) {
        log_error("the daemon %s", why.text);
        daemon->exit_status = EXIT_RUNTIME;
        daemon_stop(daemon);
    }
}

void daemon_init(struct daemon *daemon, const char *folder, pid_t guardian)
{
    *daemon = (struct daemon){.folder = folder, .guardian = guardian};
    sigset_t signals = SIGNALS(SIGCHLD, SIGTERM, SIGINT, SIGHUP, SIGUSR1, SIGUSR2);
    loop_catch_signals(&signals, on_signal, daemon);
    spawn_raise_file_limit();
    fd_table_grow(USUAL_DESCRIPTORS);
    /* Otherwise each large message is mapped, faulted in and unmapped again. */
    mallopt(M_MMAP_THRESHOLD, 4 << 20);
    mallopt(M_TRIM_THRESHOLD, 8 << 20);
}

void daemon_start(struct daemon *daemon, struct msg_welcome *roster, struct link *parent)
{
    static const struct tree_handlers handlers = {on_message, on_link_lost};
    struct shape shape = {(uint32_t)roster->host_count, roster->fanout};
    uint32_t self = roster->daemon;
    daemon->roster = *roster;
    *roster = (struct msg_welcome){0};
    guardian_set_link_timeout(setting_seconds("link_timeout"));
    daemon->tree = tree_create(shape, self, &handlers, daemon);
    if (parent)
        tree_attach(daemon->tree, shape_parent(shape, self), parent,
                    setting_seconds("link_timeout"));
    host_configure(daemon_name(daemon, self), daemon->folder, daemon->tree, &daemon->requests);
    daemon->survey = survey_create(daemon);
    daemon->children = children_start(daemon);
}

void daemon_stop(struct daemon *daemon)
{
    if (daemon->is_stopping)
        return;
    daemon->is_stopping = true;
    if (daemon->root)
        root_on_stop(daemon->root);
    while (daemon->jobs)
        node_job_destroy(daemon->jobs);
    if (daemon->tree)
        requests_fail_subtree(&daemon->requests, daemon->tree->shape, ROOT_DAEMON);
    if (daemon->children)
        children_stop(daemon->children);
    else
        loop_stop();
}

void daemon_clear(struct daemon *daemon)
{
    children_destroy(daemon->children);
    survey_destroy(daemon->survey);
    directory_clear(&daemon->directory);
    tree_destroy(daemon->tree);
    idset_clear(&daemon->lost_children);
    idset_clear(&daemon->lost);
    message_free(MSG_WELCOME, &daemon->roster);
}
