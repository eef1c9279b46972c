/* Starts all daemons with one srun, inside a Slurm allocation. */
#include <stdlib.h>

#include "orted/plm.h"

static const char *const srun[] = {
    "srun",
    "--job-name=orted",
    "--ntasks-per-node=1",
    "--overlap", /* with the step that we may be running in, and with other jobs of ours */
    "--whole",   /* the ranks need all of the allocation's CPUs, not those of one task */
    "--cpu-bind=none",
    "--mpi=none",
    "--input=all",
    "--export=ALL",
    "--kill-on-bad-exit=0", /* the root decides what a lost node means */
    "--wait=0",
    "--chdir=/", /* the submitter's folder need not exist on every node */
};

/* These are meant for the user's own steps, and would narrow ours or have it refused. */
static const char *const for_other_steps[] = {"SLURM_EXACT",        "SLURM_EXCLUSIVE",
                                              "SLURM_HOSTFILE",     "SLURM_CPUS_PER_TASK",
                                              "SRUN_CPUS_PER_TASK", "SLURM_TRES_PER_TASK"};

static bool probe(void)
{
    return (getenv("SLURM_JOB_ID") || getenv("SLURM_JOBID")) && !param_get("ssh", NULL);
}

static void build_command(const struct host *hosts, size_t count, const struct strv *daemon,
                          struct strv *command)
{
    for (size_t i = 0; i < ARRAY_LEN(for_other_steps); i++)
        unsetenv(for_other_steps[i]);
    struct strv names = {0};
    for (size_t i = 0; i < count; i++)
        strv_add(&names, hosts[i].name);
    char *list = strv_join(&names, ",");
    for (size_t i = 0; i < ARRAY_LEN(srun); i++)
        strv_add(command, srun[i]);
    strv_take(command, xasprintf("--nodes=%zu", count));
    strv_take(command, xasprintf("--ntasks=%zu", count));
    strv_take(command, xasprintf("--nodelist=%s", list));
    strv_add_all(command, daemon);
    free(list);
    strv_clear(&names);
}

const struct plm_component plm_slurm_component = {
    .base = {.name = "slurm",
             .interface_version = PLM_INTERFACE_VERSION,
             .priority = 50,
             .probe = probe},
    .name_variable = "SLURMD_NODENAME",
    .build_command = build_command,
};
