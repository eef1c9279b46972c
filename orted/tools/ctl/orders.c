/* The subcommands that change something. */
#include <signal.h>

#include "opal/util/text.h"
#include "orted/job/settings.h"
#include "orted/odls/rendezvous.h"
#include "orted/tools/control.h"
#include "orted/tools/ctl/commands.h"
#include "orted/tools/ctl/roots.h"

bool command_stop(const struct invocation *call, struct error *err)
{
    int socket = rendezvous_connect(setting_text("dvm"), err);
    return socket >= 0 && control_stop(socket, err);
}

/* Returns a socket to the job's root, or -1. */
static int find_job(const struct invocation *call, uint32_t *job, struct error *err)
{
    if (call->words.count != !call->pid ||
        (!call->pid && !text_to_number(call->words.items[0], 1, UINT32_MAX, job))) {
        error_set(err, "%s needs the number of a job, as ortectl ps shows it, or else --pid",
                  call->command);
        return -1;
    }
    return roots_connect(call->pid, job, err);
}

bool command_kill(const struct invocation *call, struct error *err)
{
    int signal = call->signal;
    struct msg_signal order = {.signal = signal,
                               .ends_job = signal == SIGINT || signal == SIGTERM ||
                                           signal == SIGHUP || signal == SIGQUIT ||
                                           signal == SIGKILL};
    int socket = find_job(call, &order.job, err);
    return socket >= 0 && control_order(socket, MSG_KILL, &order, err);
}

bool command_release(const struct invocation *call, struct error *err)
{
    struct msg_status order = {0};
    int socket = find_job(call, &order.job, err);
    return socket >= 0 && control_order(socket, MSG_RESUME, &order, err);
}
