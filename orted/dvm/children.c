#include "orted/dvm/children.h"

#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#include "opal/event/loop.h"
#include "opal/util/files.h"
#include "opal/util/log.h"
#include "orted/dvm/launcher.h"
#include "orted/dvm/lobby.h"
#include "orted/job/settings.h"

#define STARTS_PER_TURN 16
#define TICK_SECONDS 0.5
#define LAST_WORDS_SECONDS 0.3 /* from a closed link to the exit of its command */
#define QUICK_FAILURE_SECONDS 2.0
#define CLEAN_UP_SECONDS 2.0
#define STOP_SECONDS 5.0

static const double retry_delays[] = {0.1, 0.4, 1.5};

/* The command that starts one daemon, or all of them. */
struct launch {
    struct children *children;
    struct daemon_range daemons;
    struct strv command;
    struct launcher *launcher;
    double started;
    size_t retries;
    struct watch *retry, *last_words, *terminate;
    char *link_trouble;
    bool is_lost;
};

struct children {
    struct daemon *daemon;
    struct lobby *lobby;
    struct idset awaited;
    struct launch *launches;
    uint32_t launch_count, started;
    struct watch *step, *tick, *stop_limit;
    unsigned idle_ticks;
};

static struct launch *launch_of(const struct children *children, uint32_t daemon)
{
    if (children->launch_count == 0)
        return NULL;
    bool is_one_for_all = children->launch_count == 1;
    return &children->launches[is_one_for_all ? 0 : daemon - children->launches->daemons.first];
}

/* Reports `daemon` as lost. `what` happened, and the rest is what its command has to say. */
static void report(struct children *children, uint32_t id, const char *what)
{
    struct daemon *daemon = children->daemon;
    struct launch *launch = launch_of(children, id);
    const char *errors = launch && launch->launcher ? launcher_errors(launch->launcher) : "";
    bool is_new = idset_remove(&children->awaited, id);
    struct error err;
    error_set(&err, "%s daemon on %s: %s%s%s", is_new ? "cannot start a" : "lost the",
              daemon_name(daemon, id), what, *errors ? ": " : "", errors);
    if (is_new && launch) {
        char *command = strv_join(&launch->command, " ");
        error_set(&err, "%s (the command was: %.300s)", err.text, command);
        free(command);
    }
    bool has_failed = is_new && launch && !launcher_is_running(launch->launcher);
    if (launch) {
        launch->is_lost = true;
        watch_enable(launch->last_words, false);
    }
    if (launch && launch->daemons.count == 1)
        lobby_hang_up(children->lobby, id);
    daemon_report_lost(daemon,
                       (struct msg_lost){.daemon = id,
                                         .text = err.text,
                                         .root_might_start_it = has_failed && !daemon->root});
}

static void stop_if_all_gone(struct children *children)
{
    for (uint32_t i = 0; i < children->launch_count; i++)
        if (launcher_is_running(children->launches[i].launcher))
            return;
    loop_stop();
}

static bool retry(struct launch *launch, int status)
{
    const struct plm_component *plm = launch->children->daemon->wiring.plm;
    if (!idset_has(&launch->children->awaited, launch->daemons.first) || !WIFEXITED(status) ||
        launch->retries == ARRAY_LEN(retry_delays) || !plm->may_succeed_later ||
        loop_now() - launch->started > QUICK_FAILURE_SECONDS ||
        !plm->may_succeed_later(WEXITSTATUS(status), launcher_errors(launch->launcher)))
        return false;
    watch_enable(launch->last_words, false);
    watch_after(launch->retry, retry_delays[launch->retries++]);
    return true;
}

static void on_command_exit(void *arg, int status)
{
    struct launch *launch = arg;
    struct children *children = launch->children;
    if (children->daemon->is_stopping) {
        stop_if_all_gone(children);
        return;
    }
    /* A daemon that stops because its parent has gone is no news. */
    bool has_followed = status == 0 && !idset_has(&children->awaited, launch->daemons.first) &&
                        !range_has(children->daemon->tree->children, launch->daemons.first);
    if (launch->is_lost || has_followed || retry(launch, status))
        return;
    struct error what;
    error_set(&what, "%s %s", basename(launch->command.items[0]), status_describe(status).text);
    uint32_t awaited = idset_next(&children->awaited, launch->daemons.first);
    report(children, range_has(launch->daemons, awaited) ? awaited : launch->daemons.first,
           what.text);
}

static void run_command(void *arg)
{
    struct launch *launch = arg;
    struct error err;
    int stdio;
    launcher_destroy(launch->launcher);
    launch->started = loop_now();
    launch->launcher = launcher_start(&launch->command, on_command_exit, launch, &stdio, &err);
    if (launch->launcher)
        lobby_boot(launch->children->lobby, launch->daemons.first, stdio);
    else
        report(launch->children, launch->daemons.first, err.text);
}

static void on_last_words_over(void *arg)
{
    struct launch *launch = arg;
    report(launch->children, launch->daemons.first, launch->link_trouble);
}

/* If its command is about to exit, that will explain more than the link does. */
void children_on_link_lost(struct children *children, uint32_t child, const char *reason)
{
    struct launch *launch = launch_of(children, child);
    if (!launch || launch->daemons.count > 1) {
        report(children, child, reason);
    } else if (launcher_is_running(launch->launcher) && !launch->is_lost) {
        free(launch->link_trouble);
        launch->link_trouble = xstrdup(reason);
        if (strcmp(reason, LINK_CLOSED) == 0)
            watch_after(launch->last_words, LAST_WORDS_SECONDS);
        else
            watch_trigger(launch->last_words);
    }
}

static void on_silent_close(void *arg, uint32_t daemon, const char *reason)
{
    children_on_link_lost(arg, daemon, reason);
}

static void on_arrival(void *arg, uint32_t daemon)
{
    struct children *children = arg;
    idset_remove(&children->awaited, daemon);
    children->idle_ticks = 0;
}

/* The time limit starts anew with each arrival, so a large launch may take long. */
static void on_tick(void *arg)
{
    struct children *children = arg;
    if (children->awaited.count == 0)
        return;
    double limit = setting_seconds("launch_timeout");
    if (++children->idle_ticks * TICK_SECONDS >= limit) {
        struct error what;
        error_set(&what, "no answer in %g s", limit);
        if (children->awaited.count > 1)
            error_set(&what, "%s, nor from %u more", what.text, children->awaited.count - 1);
        report(children, idset_next(&children->awaited, 0), what.text);
        return;
    }
    struct msg_waiting waiting = {xcalloc(children->awaited.count, sizeof(uint32_t)), 0};
    IDSET_FOREACH (&children->awaited, id) {
        waiting.daemons[waiting.count++] = id;
    }
    tree_send(children->daemon->tree, ROOT_DAEMON, MSG_WAITING, &waiting);
    free(waiting.daemons);
    watch_after(children->tick, TICK_SECONDS);
}

static void build_command(struct launch *launch)
{
    const struct daemon *daemon = launch->children->daemon;
    struct strv program = {0};
    strv_take(&program, path_of_self());
    strv_add(&program, daemon->wiring.plm->simulates_nodes ? "--simulated" : "--child");
    daemon->wiring.plm->build_command(&daemon->roster.hosts[launch->daemons.first],
                                      launch->daemons.count, &program, &launch->command);
    strv_clear(&program);
    char *line = strv_join(&launch->command, " ");
    log_debug("running %s", line);
    free(line);
}

static bool open_lobby(struct children *children, struct daemon_range expected)
{
    static const struct lobby_handlers handlers = {on_arrival, on_silent_close};
    struct daemon *daemon = children->daemon;
    struct error err;
    children->lobby = lobby_create(daemon, expected, &handlers, children);
    bool is_open = lobby_open(children->lobby, &err);
    if (!is_open) {
        error_set(&err, "on %s, %s", daemon_name(daemon, daemon->tree->self), err.text);
        daemon_report_lost(daemon,
                           (struct msg_lost){.daemon = daemon->tree->self, .text = err.text});
    }
    return is_open;
}

static void on_step(void *arg)
{
    struct children *children = arg;
    for (int i = 0; i < STARTS_PER_TURN && children->started < children->launch_count; i++) {
        struct launch *launch = &children->launches[children->started++];
        build_command(launch);
        run_command(launch);
    }
    if (children->started < children->launch_count)
        watch_after(children->step, 0);
}

static void terminate(void *arg)
{
    const struct launch *launch = arg;
    launcher_terminate(launch->launcher);
}

static void plan_launches(struct children *children, struct daemon_range daemons)
{
    bool is_one_for_all = children->daemon->wiring.plm->name_variable != NULL;
    uint32_t each = is_one_for_all ? daemons.count : 1;
    children->launch_count = is_one_for_all ? 1 : daemons.count;
    children->launches = xcalloc(children->launch_count, sizeof *children->launches);
    for (uint32_t i = 0; i < children->launch_count; i++) {
        struct launch *launch = &children->launches[i];
        *launch = (struct launch){.children = children,
                                  .daemons = {daemons.first + i, each},
                                  .retry = watch_timer(run_command, launch),
                                  .last_words = watch_timer(on_last_words_over, launch),
                                  .terminate = watch_timer(terminate, launch)};
    }
    watch_trigger(children->step);
}

static void on_stop_limit(void *arg)
{
    loop_stop();
}

struct children *children_start(struct daemon *daemon)
{
    struct daemon_range expected = daemon->tree->children;
    if (expected.count == 0)
        return NULL;
    if (daemon->root && daemon->wiring.root_starts_all)
        expected.count = daemon->tree->shape.count - 1;

    struct children *children = xmalloc(sizeof *children);
    *children = (struct children){.daemon = daemon,
                                  .step = watch_timer(on_step, children),
                                  .tick = watch_timer(on_tick, children),
                                  .stop_limit = watch_timer(on_stop_limit, NULL)};
    if (!open_lobby(children, expected))
        return children;
    for (uint32_t id = expected.first; range_has(expected, id); id++)
        idset_add(&children->awaited, id);
    if (daemon->root || !daemon->wiring.root_starts_all)
        plan_launches(children, expected);
    watch_after(children->tick, TICK_SECONDS);
    return children;
}

void children_on_listening(struct children *children, struct msg_contact *contact)
{
    if (children)
        lobby_on_listening(children->lobby, contact);
}

void children_stop(struct children *children)
{
    struct tree *tree = children->daemon->tree;
    watch_enable(children->step, false);
    watch_enable(children->tick, false);
    lobby_close(children->lobby);
    for (uint32_t child = tree->children.first; range_has(tree->children, child); child++)
        tree_detach(tree, child);
    for (uint32_t i = 0; i < children->launch_count; i++) {
        const struct launch *launch = &children->launches[i];
        watch_enable(launch->retry, false);
        watch_enable(launch->last_words, false);
        /* No daemon may be there to see its link close. But a command for many would take the
         * healthy ones along before they have cleaned up. */
        if (launch->is_lost ||
            range_has(launch->daemons, idset_next(&children->awaited, launch->daemons.first)))
            watch_after(launch->terminate, launch->daemons.count > 1 ? CLEAN_UP_SECONDS : 0);
    }
    watch_after(children->stop_limit, STOP_SECONDS);
    stop_if_all_gone(children);
}

void children_destroy(struct children *children)
{
    if (!children)
        return;
    for (uint32_t i = 0; i < children->launch_count; i++) {
        struct launch *launch = &children->launches[i];
        launcher_destroy(launch->launcher);
        watch_destroy(launch->retry);
        watch_destroy(launch->last_words);
        watch_destroy(launch->terminate);
        strv_clear(&launch->command);
        free(launch->link_trouble);
    }
    free(children->launches);
    lobby_destroy(children->lobby);
    idset_clear(&children->awaited);
    watch_destroy(children->step);
    watch_destroy(children->tick);
    watch_destroy(children->stop_limit);
    free(children);
}
