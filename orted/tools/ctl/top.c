/* ortectl top: keeps the screen up to date. Keys and answers are served as they come, so a silent
 * root holds up nothing. */
#include <unistd.h>

#include "opal/proc/signals.h"
#include "orted/job/settings.h"
#include "orted/tools/ctl/commands.h"
#include "orted/tools/ctl/screen.h"
#include "orted/tools/ctl/snapshot.h"

#define REFRESH_SECONDS 1.0
#define GATHER_SECONDS 0.05 /* so that the answers of many roots are drawn at once */

struct top {
    struct roots roots;
    struct screen screen;
    json_t *snapshot;
    struct watch *keys, *refresh, *gathered;
};

/* PSS is left out, since a walk over their page tables each second would slow the ranks. */
static struct msg_ask ask_of(const struct top *top)
{
    uint32_t details = top->screen.shows_threads ? PROBE_PROCESSES : 0;
    return (struct msg_ask){.probe.wants = PROBE_RANKS | PROBE_USE | details};
}

static void on_gathered(void *arg)
{
    struct top *top = arg;
    json_decref(top->snapshot);
    top->snapshot = snapshot_create(&top->roots, ask_of(top).probe.wants);
    screen_draw(&top->screen, top->snapshot);
}

static void on_change(void *arg)
{
    struct top *top = arg;
    if (!watch_is_pending(top->gathered))
        watch_after(top->gathered, GATHER_SECONDS);
}

static void on_refresh(void *arg)
{
    struct top *top = arg;
    struct msg_ask ask = ask_of(top);
    roots_refresh(&top->roots, &ask);
    watch_after(top->refresh, REFRESH_SECONDS);
    on_change(top);
}

static void on_keys(void *arg)
{
    struct top *top = arg;
    bool had_threads = top->screen.shows_threads;
    if (!screen_read_keys(&top->screen)) {
        loop_stop();
        return;
    }
    screen_draw(&top->screen, top->snapshot);
    if (top->screen.shows_threads && !had_threads)
        on_refresh(top);
}

static void on_signal(void *arg, const struct signalfd_siginfo *info)
{
    if (info->ssi_signo != SIGWINCH) {
        loop_stop();
        return;
    }
    screen_resize();
    on_keys(arg);
}

static void run(struct top *top)
{
    sigset_t signals = SIGNALS(SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGWINCH);
    loop_catch_signals(&signals, on_signal, top);
    top->keys = watch_readable(STDIN_FILENO, on_keys, top);
    top->refresh = watch_timer(on_refresh, top);
    top->gathered = watch_timer(on_gathered, top);
    top->roots.on_change = on_change;
    top->roots.arg = top;
    watch_enable(top->keys, true);
    on_refresh(top);
    loop_run();
    watch_destroy(top->keys);
    watch_destroy(top->refresh);
    watch_destroy(top->gathered);
    json_decref(top->snapshot);
}

bool command_top(const struct invocation *call, struct error *err)
{
    if (call->as_json)
        return command_ps(call, err);
    if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
        return error_set(err, "top needs a terminal; use ortectl ps, or --json");
    struct top top = {.screen.shows_threads = call->shows_threads};
    struct msg_ask ask = ask_of(&top);
    /* A wrong choice is refused before the screen hides the message. */
    bool has_choice = call->pid || setting_text("dvm");
    bool ok = (!has_choice || roots_ask(&top.roots, call->pid, &ask, err)) &&
              screen_open(&top.screen, err);
    if (ok)
        run(&top);
    screen_close(&top.screen);
    roots_clear(&top.roots);
    return ok;
}
