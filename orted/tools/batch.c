#include "orted/tools/batch.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "opal/event/loop.h"
#include "opal/proc/reap.h"
#include "opal/proc/signals.h"
#include "opal/util/files.h"
#include "opal/util/log.h"
#include "opal/util/textfile.h"
#include "opal/util/words.h"
#include "orted/job/settings.h"
#include "orted/odls/rendezvous.h"
#include "orted/tools/batch_log.h"
#include "orted/tools/control.h"
#include "orted/tools/options.h"
#include "orted/tools/outputs.h"
#include "orted/tools/run.h"
#include "orted/tools/status_line.h"

#define QUEUED_JOBS 4 /* so that a slot that comes free finds a job waiting */
#define MAX_WORKERS 4096
#define PROGRESS_SECONDS 0.2

struct worker {
    pid_t pid; /* 0: idle */
    size_t line;
};

struct batch {
    char *name;
    struct batch_log log;
    struct strv lines; /* those to be run */
    uint32_t *numbers; /* of those, among all the jobs of the file */
    size_t skipped, next, running;
    struct strv failures;
    struct private_root own_dvm;
    struct worker *workers;
    size_t worker_count;
    sigset_t signals, old_mask;
    int stop_status; /* not 0: no more jobs start */
    bool got_ctrl_c;
    double last_shown;
};

static bool add_line(void *arg, char *line, struct error *err)
{
    struct batch *batch = arg;
    struct strv words = {0};
    bool ok = words_split(&words, line) ||
              error_set(err, "a quote is not closed; a '#' after a space always starts a comment");
    strv_clear(&words);
    if (batch_log_take_success(&batch->log, line)) {
        batch->skipped++;
        return ok;
    }
    strv_add(&batch->lines, line);
    size_t count = batch->lines.count;
    batch->numbers = xreallocarray(batch->numbers, count, sizeof *batch->numbers);
    batch->numbers[count - 1] = (uint32_t)(count + batch->skipped);
    return ok;
}

static bool start_own_dvm(struct batch *batch, struct error *err)
{
    char *name = xasprintf("batch-%d", getpid());
    param_set("dvm", name, PARAM_COMMAND_LINE, NULL, NULL);
    free(name);
    if (!control_start(&batch->own_dvm, false, err))
        return false;
    struct strv taken = {0};
    strv_split(&taken, "host " SINKS_OF_A_DVM, " ");
    for (size_t i = 0; i < taken.count; i++)
        param_unset(taken.items[i]);
    strv_clear(&taken);
    for (const char *const *setting = daemon_settings; *setting; setting++)
        param_unset(*setting);
    return true;
}

/* Fails if the DVM is not there. */
static bool count_slots(size_t *slots, struct error *err)
{
    struct msg_census census = {0};
    int socket = rendezvous_connect(setting_text("dvm"), err);
    bool ok = socket >= 0 && control_ask(socket, &(struct msg_ask){0}, &census, err);
    for (size_t i = 0; i < census.node_count; i++)
        *slots += census.nodes[i].slots;
    message_free(MSG_CENSUS, &census);
    fd_close(&socket);
    loop_discard();
    return ok;
}

static int run_line(struct batch *batch, size_t index)
{
    static struct strv words;
    static struct job_spec spec;
    struct error err;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    sigprocmask(SIG_SETMASK, &batch->old_mask, NULL);
    fd_close(&batch->own_dvm.socket);
    close(STDIN_FILENO);
    open("/dev/null", O_RDONLY);
    param_unset("batch");
    param_unset("batch_log");
    strv_add(&words, batch->name);
    words_split(&words, batch->lines.items[index]);
    spec.number = batch->numbers[index];
    if (options_parse((int)words.count, words.items, &spec, &err) &&
        (spec.app_count > 0 || error_set(&err, "a line of a batch cannot start another")))
        return run_job(&spec);
    log_error("%s", err.text);
    return EXIT_RUNTIME;
}

static void give_up(struct batch *batch, const struct error *err)
{
    if (!batch->stop_status)
        log_error("%s", err->text);
    batch->stop_status = EXIT_RUNTIME;
}

static void start_workers(struct batch *batch)
{
    struct error err;
    for (size_t i = 0; i < batch->worker_count; i++) {
        if (batch->workers[i].pid || batch->stop_status || batch->next == batch->lines.count)
            continue;
        pid_t pid = fork();
        if (pid == 0)
            _exit(run_line(batch, batch->next));
        if (pid < 0 && batch->running == 0 && !error_errno(&err, "cannot start a job"))
            give_up(batch, &err);
        if (pid < 0)
            return;
        batch->workers[i] = (struct worker){pid, batch->next++};
        batch->running++;
    }
}

static void on_worker_exit(struct batch *batch, struct worker *worker, int status)
{
    const char *line = batch->lines.items[worker->line];
    struct error err;
    worker->pid = 0;
    batch->running--;
    if (status)
        strv_take(&batch->failures, xasprintf("  status %d: %s", status, line));
    if ((!setting_flag("dry_run") && !batch_log_add(&batch->log, line, status, &err)) ||
        (status == EXIT_RUNTIME && !batch->stop_status && !count_slots(&(size_t){0}, &err)))
        give_up(batch, &err);
}

static void note_interruption(struct batch *batch, int signal)
{
    status_line_show(NULL);
    if (batch->stop_status != 128 + signal)
        log_error("got %s; ending the jobs%s", signal_name(signal).text,
                  signal == SIGINT ? " (interrupt again to kill them at once)" : "");
    batch->stop_status = 128 + signal;
}

/* A signal from the terminal has reached the workers already. */
static void await_event(struct batch *batch)
{
    siginfo_t info;
    int status;
    if (sigwaitinfo(&batch->signals, &info) < 0)
        return;
    if (info.si_signo != SIGCHLD && info.si_signo != SIGUSR1 && info.si_signo != SIGUSR2)
        note_interruption(batch, info.si_signo);
    batch->got_ctrl_c |= info.si_signo == SIGINT && info.si_code == SI_KERNEL;
    for (struct worker *each = batch->workers; each < batch->workers + batch->worker_count;
         each++) {
        if (each->pid && info.si_signo != SIGCHLD && info.si_code != SI_KERNEL)
            kill(each->pid, info.si_signo);
        if (each->pid && waitpid(each->pid, &status, WNOHANG) > 0)
            on_worker_exit(batch, each, status_to_code(status));
    }
}

static void show_progress(struct batch *batch)
{
    if (loop_now() - batch->last_shown < PROGRESS_SECONDS)
        return;
    struct error line;
    error_set(&line, "%zu of %zu jobs have ended, %zu failed", batch->next - batch->running,
              batch->lines.count, batch->failures.count);
    status_line_show(line.text);
    batch->last_shown = loop_now();
}

static void run_lines(struct batch *batch)
{
    batch->signals = SIGNALS(SIGCHLD, SIGINT, SIGTERM, SIGQUIT, SIGUSR1, SIGUSR2);
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &batch->signals, &batch->old_mask);
    batch->workers = xcalloc(batch->worker_count, sizeof *batch->workers);
    for (start_workers(batch); batch->running > 0; start_workers(batch)) {
        await_event(batch);
        show_progress(batch);
    }
    status_line_show(NULL);
}

static int sum_up(const struct batch *batch)
{
    if (batch->failures.count)
        log_error("%zu of %zu jobs failed:", batch->failures.count, batch->lines.count);
    for (size_t i = 0; i < batch->failures.count; i++)
        log_error("%s", batch->failures.items[i]);
    if (batch->next < batch->lines.count)
        log_error("%zu of %zu jobs were not started", batch->lines.count - batch->next,
                  batch->lines.count);
    return batch->stop_status ? batch->stop_status : batch->failures.count > 0;
}

static bool prepare(struct batch *batch, struct error *err)
{
    const char *path = setting_text("batch");
    if (!batch_log_open(&batch->log, xstrdup(setting_text("batch_log")), err) ||
        !textfile_read(path, add_line, batch, err))
        return false;
    if (batch->skipped && !setting_flag("quiet"))
        log_error("skipping %zu of %zu jobs, which %s shows as done", batch->skipped,
                  batch->skipped + batch->lines.count, batch->log.path);
    if (batch->lines.count == 0)
        return batch->skipped || error_set(err, "%s holds no job", path);
    size_t slots = 0;
    bool ok = (setting_text("dvm") || start_own_dvm(batch, err)) && count_slots(&slots, err);
    batch->worker_count = MIN(slots + QUEUED_JOBS, MAX_WORKERS);
    return ok;
}

int batch_run(char *name)
{
    static struct batch batch = {.own_dvm.socket = -1};
    struct error err;
    batch.name = name;
    bool ok = prepare(&batch, &err);
    if (ok)
        run_lines(&batch);
    else
        log_error("%s", err.text);
    bool is_clean = batch.own_dvm.socket < 0 || private_root_stop(&batch.own_dvm);
    int status = ok ? sum_up(&batch) : EXIT_RUNTIME;
    batch_log_close(&batch.log);
    if (batch.got_ctrl_c)
        run_default_action(SIGINT);
    return status || is_clean ? status : EXIT_RUNTIME;
}
