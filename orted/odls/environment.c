#include "orted/odls/environment.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "opal/proc/spawn.h"
#include "opal/util/text.h"
#include "orted/odls/session.h"

#define MAX_INFO_LENGTH 4096 /* of a command in MPI_INFO_ENV; a variable has a limit too */

/* These would make a rank believe that an outer launcher started it. */
static const char *const of_outer_launcher[] = {
    "PMI_*",
    "PMIX_NAMESPACE",
    "PMIX_RANK",
    "PMIX_ID",
    "PMIX_SERVER_*",
    "PMIX_DSTORE_*",
    "PRTE_LAUNCHED",
    "HYDI_CONTROL_FD",
    "I_MPI_PMI",
    "I_MPI_PMI_LIBRARY",
    "OMPI_COMM_WORLD_*",
    "OMPI_PARENT_PORT",
    "OMPI_MCA_ess",
    "OMPI_MCA_ess_*",
    "OMPI_MCA_pmix",
    "OMPI_MCA_orte_launch",
    "OMPI_MCA_orte_hnp_uri",
    "OMPI_MCA_orte_local_daemon_uri",
    "OMPI_MCA_orte_top_session_dir",
    "OMPI_MCA_orte_jobfam_session_dir",
    "SLURM_PROCID",
    "SLURM_LOCALID",
    "SLURM_NODEID",
    "SLURM_GTIDS",
    "SLURM_TASK_PID",
    NULL,
};

/* These describe one host or login, so a rank gets them from its own daemon. */
static const char *const of_one_host[] = {
    "HOSTNAME",
    "HOST",
    "DISPLAY",
    "XAUTHORITY",
    "SSH_*",
    "XDG_RUNTIME_DIR",
    "XDG_SESSION_*",
    "KRB5CCNAME",
    "DBUS_SESSION_BUS_ADDRESS",
    "SLURMD_NODENAME",
    "SLURM_CPUS_ON_NODE",
    "SLURM_TOPOLOGY_ADDR",
    NULL,
};

static bool is_wanted(const char *entry, const struct app *app)
{
    for (size_t i = 0; i < app->inherited.count; i++)
        if (env_entry_matches(entry, (const char *[]){app->inherited.items[i], NULL}))
            return true;
    return app->inherited.count == 0;
}

static void inherit(struct strv *env, const struct job_spec *spec, const struct app *app)
{
    for (size_t i = 0; i < spec->env.count; i++) {
        const char *entry = spec->env.items[i];
        if (!env_entry_matches(entry, of_outer_launcher) &&
            !env_entry_matches(entry, of_one_host) && is_wanted(entry, app))
            strv_add(env, entry);
    }
    for (char **entry = environ; *entry; entry++)
        if (env_entry_matches(*entry, of_one_host))
            strv_add(env, *entry);
}

void environment_add_from_parent(struct strv *env, const struct strv *given)
{
    struct strv kept = {0};
    for (size_t i = 0; i < given->count; i++) {
        const char *entry = given->items[i];
        if (text_starts_with(entry, "OMPI_PARENT_PORT=") ||
            (!env_entry_matches(entry, of_outer_launcher) && !strstr(entry, SESSION_NAME_PREFIX)))
            strv_add(&kept, entry);
    }
    env_apply(env, &kept);
    strv_clear(&kept);
}

static void add_hints(struct strv *env, const struct job_plan *plan, const struct node_facts *node)
{
    for (size_t i = 0; i < plan->hints.count; i++) {
        const char *hint = plan->hints.items[i];
        char *name = xstrndup(hint, strcspn(hint, "="));
        env_default(env, name, hint + strlen(name) + 1);
        free(name);
    }
    for (size_t i = 0; i < plan->folder_variables.count; i++)
        env_set(env, plan->folder_variables.items[i], "%s", node->folder);
}

static void set_joined(struct strv *env, const char *name, const struct strv *words)
{
    char *joined = strv_join(words, " ");
    env_set(env, name, "%.*s", MAX_INFO_LENGTH, joined);
    free(joined);
}

static void describe_apps(struct strv *env, const struct job_spec *spec, const struct app *app)
{
    struct strv firsts = {0};
    struct strv counts = {0};
    uint32_t first = 0;
    for (size_t i = 0; i < spec->app_count; first += spec->apps[i++].count) {
        strv_take(&firsts, xasprintf("%u", first));
        strv_take(&counts, xasprintf("%u", spec->apps[i].count));
    }
    env_set(env, "OMPI_NUM_APP_CTX", "%zu", spec->app_count);
    set_joined(env, "OMPI_FIRST_RANKS", &firsts);
    set_joined(env, "OMPI_APP_CTX_NUM_PROCS", &counts);
    env_set(env, "OMPI_COMMAND", "%s", basename(app->argv.items[0]));
    set_joined(env, "OMPI_ARGV", &(struct strv){app->argv.items + 1, app->argv.count - 1});
    env_set(env, "OMPI_MCA_initial_wdir", "%s", app->folder);
    strv_clear(&firsts);
    strv_clear(&counts);
}

/* No library needs OMPI_COMM_WORLD_*, but build systems tell the launcher's family by them. */
static bool shows_open_mpi(const struct job *job)
{
    return job->plan.spec.dialect != DIALECT_HYDRA;
}

static void add_open_mpi(struct strv *env, const struct job *job, const struct node_facts *node)
{
    /* PSM wants two 16-digit numbers that a job and its children share. */
    const char *random_digits = job->plan.name + strcspn(job->plan.name, "-") + 1;
    env_set(env, "OMPI_MCA_orte_precondition_transports", "%.16s-%.16s", random_digits,
            random_digits);
    /* Each of these would make Open MPI 4 a singleton, or look for another launcher. */
    env_set(env, "OMPI_MCA_schizo", "^orte,slurm,flux,jsm,alps,moab");
    /* Even for an unbound rank: it keeps Open MPI 4 from binding itself. */
    env_set(env, "OMPI_MCA_orte_bound_at_launch", "1");
    env_set(env, "OMPI_MCA_mpi_oversubscribe", "%d", node->is_oversubscribed);
    if (job->plan.spec.tolerates_faults)
        env_set(env, "OMPI_MCA_mpi_ft_enable", "1");
    env_set(env, "OMPI_UNIVERSE_SIZE", "%u", job->plan.universe_size);
    if (!shows_open_mpi(job))
        return;
    env_set(env, "OMPI_COMM_WORLD_SIZE", "%u", job->size);
    env_set(env, "OMPI_COMM_WORLD_LOCAL_SIZE", "%u", job->local_count);
}

static void add_mpich(struct strv *env, const struct job *job)
{
    env_set(env, "PMI_FD", "%d", SPAWN_EXTRA_FD);
    if (job->plan.spec.parent)
        env_set(env, "PMI_SPAWNED", "1");
    env_set(env, "PMI_SIZE", "%u", job->size);
    env_set(env, "MPI_LOCALNRANKS", "%u", job->local_count);
    /* Offered both protocols, MPICH 5 aborts unless it is told which to take. */
    env_default(env, "MPIR_CVAR_PMI_VERSION", "1");
    if (job->plan.spec.dialect == DIALECT_HYDRA)
        env_default(env, "GFORTRAN_UNBUFFERED_PRECONNECTED", "y");
}

static void add_intel_mpi(struct strv *env, const struct node_facts *node)
{
    /* In an allocation it would take Slurm's variables for the placement, and not ask us. */
    env_default(env, "I_MPI_NODEMAP_ALGORITHM", "pmi_process_mapping");
    /* Otherwise it spins through whole time slices. */
    if (node->is_oversubscribed && !env_get(env, "I_MPI_THREAD_YIELD"))
        env_default(env, "I_MPI_WAIT_MODE", "1");
}

static void add_shares(struct strv *env, const struct job_spec *spec, const struct node_facts *node)
{
    for (size_t i = 0; i < spec->share_count; i++) {
        if (!spec->shares[i].name)
            continue;
        char *path = share_path(spec, i, node->folder);
        char *name = xasprintf("ORTED_SHARE_%s", spec->shares[i].name);
        env_set(env, name, "%s", path);
        for (char *c = name; *c; c++)
            *c = (char)toupper((unsigned char)*c);
        env_set(env, name, "%s", path);
        free(name);
        free(path);
    }
}

void environment_for_app(struct strv *env, const struct job *job, uint32_t app,
                         const struct node_facts *node)
{
    const struct job_spec *spec = &job->plan.spec;
    const char *folder = spec->apps[app].folder;
    inherit(env, spec, &spec->apps[app]);
    if (strcmp(folder, spec->folder) != 0)
        env_set(env, "PWD", "%s", folder);
    add_hints(env, &job->plan, node);
    env_apply(env, &spec->apps[app].env);
    env_apply(env, &node->server_env);
    add_shares(env, spec, node);
    describe_apps(env, spec, &spec->apps[app]);
    add_open_mpi(env, job, node);
    add_mpich(env, job);
    add_intel_mpi(env, node);
}

void environment_for_rank(struct strv *env, const struct job *job, uint32_t local_index)
{
    env_set(env, "PMIX_RANK", "%u", job->local[local_index]);
    env_set(env, "PMI_RANK", "%u", job->local[local_index]);
    env_set(env, "MPI_LOCALRANKID", "%u", local_index);
    if (!shows_open_mpi(job))
        return;
    env_set(env, "OMPI_COMM_WORLD_RANK", "%u", job->local[local_index]);
    env_set(env, "OMPI_COMM_WORLD_LOCAL_RANK", "%u", local_index);
    env_set(env, "OMPI_COMM_WORLD_NODE_RANK", "%u", local_index);
}
