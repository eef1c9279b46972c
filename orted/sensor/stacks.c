#include "orted/sensor/stacks.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "opal/proc/reap.h"
#include "opal/util/files.h"
#include "orted/sensor/debugger.h"
#include "orted/sensor/sensor.h"

#define DEBUGGERS_AT_ONCE 4
#define SECONDS_IN_ALL 30.0
#define SECONDS_FOR_ONE 15.0
#define MAX_OUTPUT (256 << 10)
#define TOO_LATE "(the debugger ran out of time)"

struct attempt {
    struct stacks *all;
    struct rank_reading *reading; /* NULL: it is free */
    pid_t debugger;
    int output;
    struct watch *deadline;
};

struct stacks {
    struct rank_reading *readings;
    size_t count, next;
    double end;
    struct attempt attempts[DEBUGGERS_AT_ONCE];
    struct watch *step;
    watch_fn *on_done;
    void *arg;
};

/* Takes over `stack`. */
static void end_attempt(struct attempt *attempt, char *stack)
{
    attempt->reading->stack = stack;
    attempt->reading = NULL;
    fd_close(&attempt->output);
    watch_destroy(attempt->deadline);
    watch_trigger(attempt->all->step);
}

static void on_debugger_exit(void *arg, int status)
{
    struct attempt *attempt = arg;
    char *output = xmalloc(MAX_OUTPUT + 1);
    ssize_t size = pread(attempt->output, output, MAX_OUTPUT, 0);
    output[MAX(size, 0)] = '\0';
    end_attempt(attempt, debugger_read_stack(output));
    free(output);
}

static void on_deadline(void *arg)
{
    struct attempt *attempt = arg;
    kill(-attempt->debugger, SIGKILL);
    reap_forget(attempt->debugger);
    end_attempt(attempt, xstrdup(TOO_LATE));
}

static void begin_attempt(struct stacks *all, struct attempt *attempt, struct rank_reading *reading)
{
    double left = all->end - loop_now();
    pid_t target = sensors_find_busiest(reading->total.name);
    *attempt = (struct attempt){.all = all, .reading = reading, .output = -1};
    if (left <= 0 || !target) {
        end_attempt(attempt, xstrdup(target ? TOO_LATE : "(it has ended)"));
        return;
    }
    struct error err;
    attempt->output = memfd_create("stack", MFD_CLOEXEC);
    if (attempt->output < 0)
        error_errno(&err, "cannot run a debugger");
    else
        attempt->debugger = debugger_start(target, attempt->output, &err);
    if (attempt->debugger <= 0) {
        end_attempt(attempt, xasprintf("(%s)", err.text));
        return;
    }
    reap_watch(attempt->debugger, on_debugger_exit, attempt);
    attempt->deadline = watch_timer(on_deadline, attempt);
    watch_after(attempt->deadline, MIN(left, SECONDS_FOR_ONE));
}

static void on_step(void *arg)
{
    struct stacks *all = arg;
    bool is_done = true;
    for (struct attempt *each = all->attempts; each < all->attempts + DEBUGGERS_AT_ONCE; each++) {
        for (; !each->reading && all->next < all->count; all->next++)
            if (all->readings[all->next].phase == RANK_RUNNING)
                begin_attempt(all, each, &all->readings[all->next]);
        is_done &= !each->reading;
    }
    if (!is_done)
        return;
    all->on_done(all->arg);
    watch_destroy(all->step);
    free(all);
}

void stacks_take(struct rank_reading *readings, size_t count, watch_fn *on_done, void *arg)
{
    struct stacks *all = xmalloc(sizeof *all);
    *all = (struct stacks){.readings = readings,
                           .count = count,
                           .end = loop_now() + SECONDS_IN_ALL,
                           .step = watch_timer(on_step, all),
                           .on_done = on_done,
                           .arg = arg};
    watch_trigger(all->step);
}
