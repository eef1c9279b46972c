/* PMIx job control: a rank or a tool signals ranks of one job. */
#include <signal.h>
#include <stdlib.h>

#include "orted/pmi/pmix/library.h"

struct command {
    pmix_proc_t job;
    struct msg_collective targets; /* only its ranks */
    int signal;
    pmix_status_t status;
    pmix_info_cbfunc_t done;
    void *library_arg;
};

static void finish(pmix_status_t unused, void *arg)
{
    struct command *command = arg;
    command->done(command->status, NULL, 0, command->library_arg, NULL, NULL);
    free(command->targets.ranks);
    free(command);
}

static void serve(void *arg)
{
    struct command *command = arg;
    const struct services *services = host_find_any_job(command->job.nspace);
    struct msg_control control = {0, command->signal, command->targets.ranks,
                                  command->targets.rank_count};
    if (!services) {
        command->status = PMIX_ERR_NOT_FOUND;
    } else if (control.count && control.ranks[control.count - 1] >= services->job->size) {
        command->status = PMIX_ERR_BAD_PARAM;
    } else {
        control.job = services->job->plan.id;
        tree_send(services->team.tree, services->team.tree->self, MSG_CONTROL, &control);
    }
    run_on_library_thread(finish, command);
}

static pmix_status_t choose_signal(const pmix_info_t *info, size_t count, int *signal)
{
    if (info_flag(info, count, PMIX_JOB_CTRL_KILL))
        *signal = SIGKILL;
    else if (info_flag(info, count, PMIX_JOB_CTRL_TERMINATE))
        *signal = SIGTERM;
    else if (info_flag(info, count, PMIX_JOB_CTRL_PAUSE))
        *signal = SIGSTOP;
    else if (info_flag(info, count, PMIX_JOB_CTRL_RESUME))
        *signal = SIGCONT;
    else if (info_find(info, count, PMIX_JOB_CTRL_SIGNAL))
        *signal = info_number(info, count, PMIX_JOB_CTRL_SIGNAL, 0);
    else
        return PMIX_ERR_NOT_SUPPORTED;
    return *signal > 0 && *signal < NSIG ? PMIX_SUCCESS : PMIX_ERR_BAD_PARAM;
}

pmix_status_t control_on_job_control(const pmix_proc_t *sender, const pmix_proc_t *targets,
                                     size_t target_count, const pmix_info_t *info, size_t count,
                                     pmix_info_cbfunc_t done, void *arg)
{
    struct command command = {
        .job = target_count ? targets[0] : *sender, .done = done, .library_arg = arg};
    pmix_status_t status = choose_signal(info, count, &command.signal);
    if (status == PMIX_SUCCESS)
        status = procs_to_ranks(targets, target_count, &command.targets);
    if (status == PMIX_SUCCESS)
        host_post(serve, xmemdup(&command, sizeof command));
    return status;
}
