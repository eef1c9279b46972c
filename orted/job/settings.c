#include "orted/job/settings.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "opal/net/ports.h"
#include "opal/util/size.h"
#include "opal/util/text.h"
#include "opal/util/words.h"
#include "orted/job/pattern.h"
#include "orted/job/spec.h"

static bool is_flag(const char *value)
{
    return text_to_bool(value, &(bool){false});
}

static bool is_count(const char *value)
{
    return text_to_number(value, 1, JOB_MAX_RANKS, &(uint32_t){0});
}

static bool is_time(const char *value)
{
    return text_to_seconds(value, &(double){0});
}

static bool is_patience(const char *value)
{
    double seconds;
    return text_to_seconds(value, &seconds) && seconds >= 0.1;
}

static bool is_stdin_target(const char *value)
{
    return strcmp(value, "all") == 0 || strcmp(value, "none") == 0 ||
           text_to_number(value, 0, JOB_MAX_RANKS, &(uint32_t){0});
}

static bool is_port_range(const char *value)
{
    return port_range_parse(value, &(struct port_range){0});
}

static bool is_text(const char *value)
{
    return value[strspn(value, " \t")] != '\0';
}

static bool is_command(const char *value)
{
    struct strv words = {0};
    bool ok = words_split(&words, value) && words.count > 0;
    strv_clear(&words);
    return ok;
}

static bool is_dialect(const char *value)
{
    return dialect_parse(value, &(enum dialect){0});
}

static bool is_universe(const char *value)
{
    return is_count(value) || strcasecmp(value, "system") == 0;
}

static bool is_fault_mode(const char *value)
{
    return strcmp(value, "ulfm") == 0 || strcmp(value, "mpi") == 0 || is_flag(value);
}

static bool is_pattern(const char *value)
{
    return *value && pattern_is_valid(value);
}

static bool is_size(const char *value)
{
    uint64_t bytes;
    return size_parse(value, &bytes) && bytes > 0;
}

static bool is_interval(const char *value)
{
    double seconds;
    return text_to_seconds(value, &seconds) && seconds >= 0.01;
}

static bool is_factor_list(const char *value)
{
    return limits_find_factor(value, NULL, &(double){0});
}

static bool is_dvm_name(const char *value)
{
    return strlen(value) <= 32 &&
           fnmatch("[A-Za-z0-9_]*([A-Za-z0-9_.-])", value, FNM_EXTMATCH) == 0;
}

static const struct setting_kind dvm_name = {"a name of up to 32 letters, digits, '_', '.' and '-'",
                                             is_dvm_name};
static const struct setting_kind size = {"a size such as 512mb or 2gb", is_size};
static const struct setting_kind interval = {"a time of 0.01 s or more", is_interval};
static const struct setting_kind factors = {"a factor above 0, or a list such as 1,n[1-4]:1.5",
                                            is_factor_list};
static const struct setting_kind dialect = {"prun, mpirun, prterun or hydra", is_dialect};
static const struct setting_kind universe = {"a number from 1 to 10000000, or SYSTEM", is_universe};
static const struct setting_kind pattern = {
    "text with no other % than %r, %h, %p, %g, %j, %s and %%", is_pattern};
static const struct setting_kind fault_mode = {"ulfm or no", is_fault_mode};
static const struct setting_kind command = {"words whose quotes are closed", is_command};
static const struct setting_kind flag = {"yes or no", is_flag};
static const struct setting_kind count = {"a number from 1 to 10000000", is_count};
static const struct setting_kind duration = {"a time such as 30, 1.5s, 10m or 1:30:00", is_time};
static const struct setting_kind patience = {"a time of 0.1 s or more", is_patience};
static const struct setting_kind stdin_target = {"a rank, all or none", is_stdin_target};
static const struct setting_kind ports = {"ports such as 50000-50100", is_port_range};
static const struct setting_kind text = {"some text", is_text};

const struct setting settings[] = {
    {"ppn", "N", &count, NULL, "ranks on each host"},
    {"host", "LIST", &text, NULL, "hosts, as in a:2,b or n[01-16]:4"},
    {"hostfile", "FILE", &text, NULL, "read the hosts from a file"},
    {"oversubscribe", NULL, &flag, "no", "allow more ranks than the slots that were given"},

    {"map_by", "HOW", &text, NULL,
     "slot, node, seq, an object or ppr:N:object, with :PE=n and more"},
    {"rank_by", "HOW", &text, NULL, "number the ranks by slot, node, fill, span or an object"},
    {"bind_to", "WHAT", &text, NULL, "none, hwthread, core, l1cache to l3cache, numa or package"},
    {"rankfile", "FILE", &text, NULL, "read each rank's host and cores from a file"},
    {"cpus_per_rank", "N", &count, NULL, "give each rank that many cores"},
    {"cpu_set", "LIST", &text, NULL, "use only these cores, as in 0-3,8"},
    {"cpu_kind", "KIND", &text, NULL, "use only performance cores, or only efficiency cores"},
    {"use_hwthread_cpus", NULL, &flag, "no", "count hardware threads in place of cores"},
    {"nolocal", NULL, &flag, "no", "place no rank on this host"},
    {"gpus_per_rank", "N", &count, NULL, "give each rank its own GPUs, and the cores near them"},
    {"gpu_mode", "hide|hint", &text, NULL,
     "hide other ranks' GPUs (default), or only name its own"},

    {"dry_run", NULL, &flag, "no", "show where the ranks would run, and start none"},
    {"report_bindings", NULL, &flag, "no", "show that on stderr, and run them"},
    {"json", NULL, &flag, "no", "show it as JSON"},
    {"topology", "XML|SYNTHETIC", &text, NULL, "assume this hardware for every host"},

    {"stdin", "RANK", &stdin_target, "0", "who reads stdin: a rank, all or none"},
    {"tag_output", NULL, &flag, "no", "start each line with [job,rank]<stream>:"},
    {"timestamp_output", NULL, &flag, "no", "start each line with the time"},
    {"output_filename", "DIR", &text, NULL, "also keep each rank's output in DIR/1/rank.N/"},
    {"prepend_pattern", "TEXT", &pattern, NULL,
     "start each line with this; %r is the rank, %h its host"},
    {"outfile_pattern", "FILE", &pattern, NULL, "send stdout to files with such names"},
    {"errfile_pattern", "FILE", &pattern, NULL, "send stderr to files with such names"},
    {"copy_output", "yes|no", &flag, NULL, "whether output that goes to files is also shown"},
    {"merge_stderr_to_stdout", NULL, &flag, "no", "give each rank its stdout as stderr too"},

    {"timeout", "TIME", &duration, NULL, "end the job after this time, with status 124"},
    {"grace", "TIME", &duration, "5", "time between SIGTERM and SIGKILL"},
    {"keep_going", NULL, &flag, "no", "let the other ranks go on when one fails"},
    {"with_ft", "ulfm|no", &fault_mode, "no", "keep going, and tell MPI which ranks have died"},
    {"limit", "NAME=VALUE,...", &text, NULL,
     "limit cput, pcput, mem, pmem, vmem, pvmem, file or walltime"},
    {"cputmult", "[HOSTS:]FACTOR,...", &factors, NULL,
     "weigh the hosts' CPU time by these factors"},
    {"wallmult", "[HOSTS:]FACTOR,...", &factors, NULL, "and their wall time by these"},
    {"sample_interval", "TIME", &interval, NULL,
     "time between samples (default: 1, and less at first)"},
    {"pstat", "NAME", &text, NULL, "how use is measured: cgroup or procfs"},
    {"report", NULL, &flag, "no", "show at the end what the ranks used"},
    {"report_json", "FILE", &text, NULL, "write that to a file, for programs"},
    {"report_html", "FILE", &text, NULL, "write it as a page with plots"},
    {"events", "FILE", &text, NULL, "write what happens to a file, as JSON Lines"},
    {"trace", "DIR", &text, NULL, "write an ovni trace"},
    {"prometheus", "FILE", &text, NULL, "keep a text file for Prometheus's node exporter"},
    {"event_plugins", "LIST", &text, NULL, "tell these plugins what happens, such as syslog"},
    {"get_stack_traces", NULL, &flag, "no", "at a time limit, show the ranks' stacks"},
    {"preload_binary", NULL, &flag, "no", "send the program to hosts that cannot read it"},
    {"shm_quota", "SIZE", &size, NULL, "shared memory of the job on a node (default: half of it)"},
    {"shmem", "NAME", &text, NULL, "what backs segments: memfd or posix"},
    {"stop_on_exec", NULL, &flag, "no", "hold each rank for a debugger, at its first instruction"},
    {"stop_in_init", NULL, &flag, "no", "hold each rank for a debugger, in PMIx_Init"},
    {"mpi_hints", "yes|no", &flag, "yes", "spare MPI the search for absent hardware"},
    {"usize", "N", &universe, NULL, "MPI's universe size, in place of the number of slots"},
    {"dialect", "NAME", &dialect, NULL, "take the defaults of prun, mpirun, prterun or hydra"},

    {"dvm", "NAME", &dvm_name, NULL, "run on the daemons that ortectl started under that name"},
    {"batch", "FILE", &text, NULL, "run one job for each line of a file"},
    {"batch_log", "FILE", &text, NULL,
     "record finished lines there, and skip those that succeeded"},

    {"ssh", "COMMAND", &command, NULL, "the command, with options, to use in place of ssh"},
    {"ssh_args", "ARGS", &command, NULL, "more options for that command"},
    {"plm", "NAME", &text, NULL, "how daemons start: ssh, slurm or local"},
    {"oob", "NAME", &text, NULL, "what links daemons: channel or tcp"},
    {"fanout", "K", &count, "32", "children of each daemon"},
    {"no_tree_spawn", NULL, &flag, "no", "start every daemon from this host"},
    {"iface", "LIST", &text, NULL, "network interfaces for tcp links and for MPI"},
    {"port_range", "A-B", &ports, NULL, "ports on which tcp links listen"},
    {"launch_timeout", "TIME", &patience, "20", "how long to wait for a daemon to start"},
    {"link_timeout", "TIME", &patience, "20", "silence after which a daemon counts as lost"},

    {"plugin_path", "DIRS", &text, NULL, "more folders with plugins, separated by ':'"},
    {"timing", NULL, &flag, "no", "say at the end what the root daemon used"},
    {"quiet", NULL, &flag, "no", "print no notes and no progress, only failures"},
    {"verbose", NULL, &flag, "no", "print commands and messages, for debugging"},
    {0},
};

const char *const daemon_settings[] = {"hostfile",
                                       "topology",
                                       "ssh",
                                       "ssh_args",
                                       "plm",
                                       "oob",
                                       "fanout",
                                       "no_tree_spawn",
                                       "iface",
                                       "port_range",
                                       "launch_timeout",
                                       "link_timeout",
                                       "plugin_path",
                                       "shmem",
                                       "pstat",
                                       "cputmult",
                                       "wallmult",
                                       "timing",
                                       "verbose",
                                       NULL};

const struct setting *setting_find(const char *name)
{
    for (const struct setting *setting = settings; setting->name; setting++)
        if (strcmp(setting->name, name) == 0)
            return setting;
    return NULL;
}

/* A plugin's parameters start with its framework's name. */
static bool belongs_to_framework(const char *name)
{
    static const char *const frameworks[] = {"event", "oob",   "plm",  "pstat",
                                             "ras",   "rmaps", "shmem"};
    for (size_t i = 0; i < ARRAY_LEN(frameworks); i++)
        if (text_starts_with(name, frameworks[i]) && strchr("_", name[strlen(frameworks[i])]))
            return true;
    return false;
}

bool setting_check(const char *name, const char *value, enum param_source source, struct error *err)
{
    const struct setting *setting = setting_find(name);
    if (!setting)
        return source > PARAM_USER_FILE || belongs_to_framework(name) ||
               error_set(err, "there is no setting \"%s\"", name);
    bool unsets = !*value && source != PARAM_COMMAND_LINE;
    return unsets || setting->kind->is_valid(value) ||
           error_set(err, "\"%s\" is not %s", value, setting->kind->expected);
}

bool settings_load(const char *site_file, struct error *err)
{
    const char *config = getenv("XDG_CONFIG_HOME");
    const char *home = getenv("HOME");
    char *user_file = config && *config
                          ? xasprintf("%s/orted/orted.conf", config)
                          : xasprintf("%s/.config/orted/orted.conf", home ? home : "");
    bool ok = param_read_file(site_file, PARAM_SITE_FILE, setting_check, err) &&
              param_read_file(user_file, PARAM_USER_FILE, setting_check, err) &&
              param_read_environment(setting_check, err);
    free(user_file);
    return ok;
}

const char *setting_text(const char *name)
{
    return param_get(name, setting_find(name)->fallback);
}

static const char *text_or_zero(const char *name)
{
    const char *value = setting_text(name);
    return value ? value : "0";
}

bool setting_flag(const char *name)
{
    bool value = false;
    text_to_bool(text_or_zero(name), &value);
    return value;
}

uint32_t setting_number(const char *name)
{
    uint32_t value = 0;
    text_to_number(text_or_zero(name), 0, UINT32_MAX, &value);
    return value;
}

double setting_seconds(const char *name)
{
    double value = 0;
    text_to_seconds(text_or_zero(name), &value);
    return value;
}

double setting_factor(const char *name, const char *host)
{
    double factor;
    limits_find_factor(setting_text(name), host, &factor);
    return factor;
}
