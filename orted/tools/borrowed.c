#include "orted/tools/borrowed.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "opal/util/env.h"
#include "opal/util/text.h"
#include "orted/job/settings.h"
#include "orted/tools/parser.h"

struct loan {
    const char *target;
    char *value; /* a copy, which may be changed */
    enum param_source source;
};

static bool set_to(const struct loan *loan, const char *setting, const char *value,
                   struct error *err)
{
    return param_set(setting, value, loan->source, *value ? setting_check : NULL, err);
}

static bool as_is(struct loan *loan, struct error *err)
{
    return set_to(loan, loan->target, loan->value, err);
}

static bool as_opposite(struct loan *loan, struct error *err)
{
    bool is_on;
    return text_to_bool(loan->value, &is_on) ? set_to(loan, loan->target, is_on ? "no" : "yes", err)
                                             : as_is(loan, err);
}

static bool as_nothing(struct loan *loan, struct error *err)
{
    return true;
}

/* :oversubscribe must hold even where --map-by replaces the rest. */
static bool as_mapping(struct loan *loan, struct error *err)
{
    char *word = strcasestr(loan->value, ":oversubscribe");
    if (!word)
        return as_is(loan, err);
    const char *rest = word + strlen(":oversubscribe");
    memmove(word, rest, strlen(rest) + 1);
    return set_to(loan, "oversubscribe", "yes", err) && (!*loan->value || as_is(loan, err));
}

/* Open MPI takes a list such as "ssh : rsh". */
static bool as_first_agent(struct loan *loan, struct error *err)
{
    char *others = strstr(loan->value, " : ");
    if (others)
        *others = '\0';
    return as_is(loan, err);
}

/* Slurm sets this one option in every allocation, for the sake of srun. */
static bool as_ssh_args(struct loan *loan, struct error *err)
{
    return strcmp(loan->value, "--external-launcher") == 0 || as_is(loan, err);
}

/* Sites and schedulers set these variables for every job, so only an option is binding. */
static bool as_launcher(struct loan *loan, struct error *err)
{
    const char *name = loan->value;
    bool is_option = loan->source == PARAM_COMMAND_LINE;
    if (strcmp(name, "rsh") == 0)
        param_set("ssh", "rsh", PARAM_SITE_FILE, NULL, NULL);
    if (names_include("ssh rsh", name))
        return set_to(loan, "plm", "ssh", err);
    if (strcmp(name, "fork") == 0)
        return set_to(loan, "plm", "local", err);
    if (is_option && strcmp(name, "slurm") != 0)
        return error_set(err, "\"%s\" is not supported; use ssh, rsh, slurm or fork", name);
    return !is_option || as_is(loan, err);
}

static bool as_plm(struct loan *loan, struct error *err)
{
    const char *name = loan->value;
    if (names_include("ssh rsh", name) || (*name == '^' && strstr(name, "slurm")))
        return set_to(loan, "plm", "ssh", err);
    return loan->source != PARAM_COMMAND_LINE || *name == '^' || strcmp(name, "isolated") == 0 ||
           as_is(loan, err);
}

/* A subnet is left out: links try every address, and keep the one that works. */
static bool as_interfaces(struct loan *loan, struct error *err)
{
    return strchr(loan->value, '/') || as_is(loan, err);
}

static bool as_ports(struct loan *loan, struct error *err)
{
    char *colon = strchr(loan->value, ':');
    if (colon)
        *colon = '-';
    return strcmp(loan->value, "0-0") == 0 || as_is(loan, err);
}

/* The root daemon reads these from the environment that it inherits from us. `target` lists the
 * variables that say the same, of which the first wins. */
static bool as_variable(struct loan *loan, struct error *err)
{
    struct strv names = {0};
    strv_split(&names, loan->target, " ");
    bool is_set = false;
    for (size_t i = 0; i < names.count; i++)
        is_set = is_set || getenv(names.items[i]);
    if (!is_set || loan->source == PARAM_COMMAND_LINE)
        setenv(names.items[0], loan->value, true);
    strv_clear(&names);
    return true;
}

static bool as_temporary_folder(struct loan *loan, struct error *err)
{
    if (*loan->value)
        setenv("TMPDIR", loan->value, true);
    return true;
}

/* Among variables that set one thing, the later row wins. */
static const struct row {
    const char *keys;
    const char *target;
    bool (*take)(struct loan *loan, struct error *err);
} rows[] = {
    {"rmaps_base_mapping_policy rmaps_default_mapping_policy", "map_by", as_mapping},
    {"rmaps_base_oversubscribe", "oversubscribe", as_is},
    {"HYDRA_MAPPING", "map_by", as_is},
    {"rmaps_base_ranking_policy rmaps_default_ranking_policy", "rank_by", as_is},
    {"hwloc_base_binding_policy hwloc_default_binding_policy HYDRA_BINDING", "bind_to", as_is},
    {"hwloc_base_cpu_list hwloc_base_cpu_set hwloc_default_cpu_list", "cpu_set", as_is},
    {"hwloc_base_use_hwthreads_as_cpus", "use_hwthread_cpus", as_is},
    {"hwloc_base_report_bindings HYDRA_TOPO_DEBUG", "report_bindings", as_is},
    {"rmaps_base_no_schedule_local", "nolocal", as_is},
    {"rmaps_rank_file_path orte_rankfile", "rankfile", as_is},

    {"orte_default_hostfile prte_default_hostfile",
     "OMPI_MCA_orte_default_hostfile PRTE_MCA_prte_default_hostfile HYDRA_HOST_FILE", as_variable},
    {"orte_set_default_slots prte_set_default_slots",
     "OMPI_MCA_orte_set_default_slots PRTE_MCA_prte_set_default_slots", as_variable},
    {"orte_keep_fqdn_hostnames prte_keep_fqdn_hostnames", NULL, as_nothing},

    {"plm", "plm", as_plm},
    {"HYDRA_BOOTSTRAP HYDRA_LAUNCHER", "plm", as_launcher},
    {"orte_rsh_agent plm_rsh_agent plm_ssh_agent", "ssh", as_first_agent},
    {"plm_rsh_args plm_ssh_args HYDRA_LAUNCH_EXTRA_ARGS HYDRA_LAUNCHER_EXTRA_ARGS", "ssh_args",
     as_ssh_args},
    {"plm_rsh_no_tree_spawn plm_ssh_no_tree_spawn", "no_tree_spawn", as_is},
    {"oob_tcp_if_include prte_if_include", "oob_tcp_iface", as_interfaces},
    {"HYDRA_IFACE", "iface", as_is},
    {"MPIEXEC_PORT_RANGE", "port_range", as_ports},
    {"orte_tmpdir_base prte_tmpdir_base", NULL, as_temporary_folder},

    {"orte_abort_on_non_zero_status", "keep_going", as_opposite},
    {"orte_tag_output", "tag_output", as_is},
    {"orte_timestamp_output", "timestamp_output", as_is},
    {"MPIEXEC_TIMEOUT", "timeout", as_is},
    {"MPIEXEC_UNIVERSE_SIZE", "usize", as_is},
};

static const struct row *find(const char *key)
{
    for (size_t i = 0; i < ARRAY_LEN(rows); i++)
        if (names_include(rows[i].keys, key))
            return &rows[i];
    return NULL;
}

bool borrowed_is_known(const char *key)
{
    return find(key) != NULL;
}

bool borrowed_set(const char *key, const char *value, enum param_source source, struct error *err)
{
    const struct row *row = find(key);
    struct loan loan = {row ? row->target : NULL, xstrdup(value), source};
    bool ok = !row || row->take(&loan, err);
    free(loan.value);
    return ok;
}

static bool read_key(const struct strv *env, const char *key, struct error *err)
{
    static const char *const prefixes[] = {"OMPI_MCA_", "PRTE_MCA_", ""};
    bool ok = true;
    for (size_t i = 0; i < ARRAY_LEN(prefixes) && ok; i++) {
        char *name = xasprintf("%s%s", prefixes[i], key);
        const char *value = env_get(env, name);
        if (value && !borrowed_set(key, value, PARAM_ENVIRONMENT, err))
            ok = error_set(err, "%s: %s", name, err->text);
        free(name);
    }
    return ok;
}

bool borrowed_read_environment(struct error *err)
{
    static const char *const families[] = {"OMPI_MCA_*", "PRTE_MCA_*", "HYDRA_*", "MPIEXEC_*",
                                           NULL};
    struct strv env = {0};
    struct strv keys = {0};
    for (char **entry = environ; *entry; entry++)
        if (env_entry_matches(*entry, families))
            strv_add(&env, *entry);
    for (size_t i = 0; i < ARRAY_LEN(rows) && env.count; i++)
        strv_split(&keys, rows[i].keys, " ");
    bool ok = true;
    for (size_t i = 0; i < keys.count && ok; i++)
        ok = read_key(&env, keys.items[i], err);
    strv_clear(&keys);
    strv_clear(&env);
    return ok;
}
