#include "orted/tools/spellings.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "opal/util/files.h"
#include "opal/util/text.h"
#include "orted/job/settings.h"
#include "orted/tools/directives.h"
#include "orted/tools/exports.h"
#include "orted/tools/help.h"
#include "orted/tools/parameters.h"
#include "orted/tools/prte.h"
#include "orted/tools/shares.h"
#include "orted/tools/wishes.h"

#define MAX_NAME 64

static bool set_count(struct parser *parser, const char *value, struct error *err)
{
    return text_to_number(value, 1, JOB_MAX_RANKS, &parser->draft.app.count) ||
           error_set(err, "\"%s\" is not a number from 1 to %d", value, JOB_MAX_RANKS);
}

static bool set_folder(struct parser *parser, const char *value, struct error *err)
{
    free(parser->draft.app.folder);
    parser->draft.app.folder = path_join(parser->spec->folder, value);
    return true;
}

static bool set_pset(struct parser *parser, const char *value, struct error *err)
{
    if (!*value || strchr(value, ','))
        return error_set(err, "a process set needs a name without a comma");
    free(parser->draft.app.pset);
    parser->draft.app.pset = xstrdup(value);
    return true;
}

static bool set_app_file(struct parser *parser, const char *value, struct error *err)
{
    if (parser->app_file)
        return error_set(err, "a job has only one file of programs");
    parser->app_file = xstrdup(value);
    return true;
}

/* Several add up, as PBS's -l do. */
static bool add_limits(struct parser *parser, const char *value, struct error *err)
{
    const char *earlier = param_was_typed("limit") ? setting_text("limit") : "";
    char *all = xasprintf("%s,%s", earlier, value);
    bool ok = limits_parse(&(struct limits){0}, value, err) &&
              parser_set(parser, "limit", all + !*earlier, err);
    free(all);
    return ok;
}

static bool set_dvm(struct parser *parser, const char *value, struct error *err)
{
    return prte_choose_dvm(value, err);
}

static bool set_setting(struct parser *parser, const char *value, struct error *err)
{
    const struct option *option = parser->option;
    const char *fixed = option->text ? option->text : "yes";
    return parser_set(parser, option->setting, value ? value : fixed, err);
}

static bool accept_default(struct parser *parser, const char *value, struct error *err)
{
    const char *choices = parser->option->text;
    return !value || names_include(choices, value) ||
           error_set(err, "\"%s\" is not supported; use one of: %s", value, choices);
}

/* clang-format off */
#define SAME(names, setting) {names, "VALUE", set_setting, setting, NULL, NULL}
#define FLAG(names, setting) {names, NULL, set_setting, setting, NULL, NULL}
#define SETS(names, setting, value) {names, NULL, set_setting, setting, value, NULL}
#define CALL(names, function) {names, "VALUE", function, NULL, NULL, NULL}
#define HELP(names, argument, function, help) {names, argument, function, NULL, NULL, help}
#define ALREADY(names) {names, NULL, accept_default, NULL, NULL, NULL}
#define ALREADY_IF(names, values) {names, "VALUE", accept_default, NULL, values, NULL}
#define REFUSED(names, alternative) {names, NULL, NULL, NULL, alternative, NULL}

const struct option spellings[] = {
    HELP("n np c", "N", set_count, "ranks of this program (default: one for each slot)"),
    HELP("x set-env", "NAME[=VALUE]", export_variable, "set a variable for this program"),
    HELP("wdir wd", "DIR", set_folder, "run this program in that folder"),
    HELP("pset", "NAME", set_pset, "put this program's ranks in a PMIx process set"),
    HELP("share", "NAME=FILE", shares_add_file, "give each node a copy, at the path in ORTED_SHARE_NAME"),
    HELP("genv", "NAME VALUE", export_to_job, "set a variable for every program"),
    HELP("app configfile", "FILE", set_app_file, "read the programs from a file, one on each line"),
    HELP("mca gmca", "KEY VALUE", parameter_of_open_mpi, "set a parameter of Open MPI, or a setting below"),
    HELP("tune am", "FILES", parameters_from_files, "read such parameters from files"),
    HELP("allow-run-as-root", NULL, accept_default, "accepted; root needs no flag"),
    HELP("version V info", NULL, help_print_version, "print the version"),
    HELP("help h", NULL, help_print, "print this"),

    /* Hosts */
    {"host H", "LIST", wish_hosts, "host", NULL, NULL},
    {"hostfile machinefile", "FILE", wish_hostfile, "hostfile", NULL, NULL},
    CALL("hosts hostlist", wish_hydra_hosts),
    CALL("f", wish_hydra_hostfile),
    {"default-hostfile", "FILE", parameter_by_option, NULL, "orte_default_hostfile", NULL},
    {"nooversubscribe", NULL, wish_no_oversubscription, NULL, NULL, NULL},
    FLAG("skip-launch-node", "nolocal"),
    ALREADY_IF("rmk", "user slurm pbs lsf sge"),
    ALREADY("novm hetero-nodes do-not-resolve disable-hostname-propagation"),
    REFUSED("add-host add-hostfile max-vm-size", "name the job's hosts with -H or --hostfile"),
    REFUSED("order-nodes", "list the hosts in the order that you want"),
    REFUSED("localhost", "choose the network with --iface"),

    /* Placement */
    SAME("N npernode perhost", "ppn"),
    SETS("pernode", "ppn", "1"),
    CALL("npersocket", wish_per_package),
    CALL("ppr", wish_per_object),
    SETS("byslot", "map_by", "slot"),
    SETS("bynode", "map_by", "node"),
    SETS("bycore", "map_by", "core"),
    SETS("bysocket", "map_by", "package"),
    SETS("bind-to-none", "bind_to", "none"),
    SETS("bind-to-core", "bind_to", "core"),
    SETS("bind-to-socket", "bind_to", "package"),
    SAME("binding", "bind_to"),
    SAME("cpus-per-proc", "cpus_per_rank"),
    SAME("cpu-list", "cpu_set"),
    SAME("rf", "rankfile"),
    CALL("gpus-per-proc", wish_gpus),
    FLAG("display-map display-devel-map display-allocation", "report_bindings"),
    FLAG("do-not-launch", "dry_run"),
    CALL("display", directives_of_display),
    ALREADY_IF("topolib", "hwloc"),
    ALREADY_IF("membind", "none firsttouch"),
    REFUSED("rankmap cf cartofile", "use --rankfile, or --map-by seq"),
    REFUSED("display-topo display-diffable-map display-devel-allocation output-proctable",
            "use --report-bindings or --dry-run, with --json for programs"),

    /* The ranks' environment */
    CALL("env", export_to_program),
    CALL("envlist", export_only_to_program),
    CALL("genvlist", export_only_to_job),
    {"envnone", NULL, export_only_to_program, NULL, "", NULL},
    {"genvnone", NULL, export_only_to_job, NULL, "", NULL},
    {"envall", NULL, export_only_to_program, NULL, "*", NULL},
    {"genvall", NULL, export_only_to_job, NULL, "*", NULL},
    CALL("path", export_path),
    CALL("prefix", export_prefix),
    CALL("prtemca", parameter_of_prrte),
    CALL("pmixmca gpmixmca", parameter_of_pmix),
    SAME("universe-size", "usize"),
    ALREADY("noprefix no-app-prefix"),
    ALREADY_IF("personality", "ompi ompi5 prte"),
    REFUSED("unset-env", "run the program through env -u NAME"),
    REFUSED("append-env prepend-env pmix-prefix app-pmix-prefix gpu-support",
            "set the variable with -x NAME=VALUE"),
    FLAG("s", "preload_binary"),
    REFUSED("preload-files", "use --share NAME=FILE"),
    REFUSED("set-cwd-to-session-dir", "use --wdir"),
    REFUSED("index-argv-by-rank", "read the rank from PMIX_RANK"),
    REFUSED("tmpdir", "the job's files go to /dev/shm, or else to TMPDIR"),

    /* Output */
    SETS("l prepend-rank", "prepend_pattern", "[%r] "),
    SAME("outfile", "outfile_pattern"),
    SAME("errfile", "errfile_pattern"),
    CALL("output", directives_of_output),
    FLAG("q", "quiet"),
    FLAG("v", "verbose"),
    SETS("d debug-devel debug-daemons leave-session-attached", "verbose", "yes"),
    ALREADY("show-progress"),
    REFUSED("xml xml-file", "use --tag-output or --output-filename"),
    REFUSED("xterm", "run xterm -e PROGRAM as the program"),
    REFUSED("debug-daemons-file profile", "use --verbose or --timing"),

    /* Ending */
    CALL("limit", add_limits),
    FLAG("enable-recovery disable-auto-cleanup", "keep_going"),
    SETS("disable-recovery enable-auto-cleanup", "keep_going", "no"),
    CALL("runtime-options", directives_of_runtime),
    ALREADY("report-child-jobs-separately report-state-on-timeout"),
    REFUSED("continuous max-restarts", "no rank is restarted; --keep-going or --with-ft ulfm lets the others go on"),
    REFUSED("print-all-exitcodes", "the first failure is reported; with --keep-going the others run to their end"),
    REFUSED("forward-signals", "INT, TERM, HUP, QUIT, USR1, USR2, ALRM, XCPU and TSTP are always passed on"),
    REFUSED("debug debugger tv stop-in-app",
            "hold the job with --stop-on-exec or --stop-in-init, and attach the debugger"),

    /* Daemons */
    {"launcher bootstrap", "NAME", parameter_by_option, NULL, "HYDRA_LAUNCHER", NULL},
    SAME("launcher-exec bootstrap-exec", "ssh"),
    SAME("launcher-exec-args bootstrap-exec-args", "ssh_args"),
    SAME("spawn-timeout", "launch_timeout"),
    ALREADY("disable-x use-regexp no-ready-msg"),
    ALREADY_IF("demux", "poll select"),
    REFUSED("enable-x", "set DISPLAY with -x"),
    REFUSED("launch-agent", "wrap the login with --ssh COMMAND"),
    REFUSED("fwd-mpirun-port", "use --port-range"),
    REFUSED("pmi-port enable-instant-on-support", "every rank is offered PMIx, and PMI-1 on PMI_FD"),
    CALL("dvm-uri", set_dvm),
    REFUSED("hnp terminate daemonize system-server report-uri keepalive set-sid singleton",
            "use ortectl start and stop, and --dvm NAME"),
    REFUSED("ompi-server nameserver", "the jobs of one DVM can connect; see ortectl start"),
    REFUSED("report-pid report-events", "the shell gives the pid in $!, and --events FILE records the events"),

    /* srun */
    REFUSED("ntasks", "use -n"),
    REFUSED("ntasks-per-node", "use --ppn"),
    REFUSED("cpus-per-task", "use --cpus-per-rank"),
    REFUSED("gpus-per-task", "use --gpus-per-rank"),
    REFUSED("nodes nodelist", "use -H"),
    REFUSED("cpu-bind", "use --bind-to"),
    {0},
};
/* clang-format on */

char *spelling_of_setting(const char *setting)
{
    char *name = xstrdup(setting);
    for (char *c = name; (c = strchr(c, '_'));)
        *c = '-';
    return name;
}

const char *dashes_before(const char *name)
{
    return strlen(name) <= 2 ? "-" : "--";
}

bool spelling_is_synonym(const struct option *option, const char *setting)
{
    return option->setting && !option->text && strcmp(option->setting, setting) == 0;
}

bool spelling_is_refused(const struct option *option)
{
    return !option->apply;
}

static bool spells(const char *name, const char *setting)
{
    for (; *setting; name++, setting++)
        if (*name != (*setting == '_' ? '-' : *setting))
            return false;
    return !*name;
}

bool spelling_find(const char *name, struct option *option)
{
    for (const struct option *row = spellings; row->names; row++) {
        if (names_include(row->names, name)) {
            *option = *row;
            return true;
        }
    }
    for (const struct setting *setting = settings; setting->name; setting++) {
        if (spells(name, setting->name)) {
            *option = (struct option){
                .argument = setting->argument, .apply = set_setting, .setting = setting->name};
            return true;
        }
    }
    return false;
}

/* The edits that turn one into the other. Swapping two neighbours is one edit. */
static size_t distance(const char *a, const char *b)
{
    size_t rows = strnlen(a, MAX_NAME), columns = strnlen(b, MAX_NAME);
    size_t edits[MAX_NAME + 1][MAX_NAME + 1] = {0};
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            size_t least = MAX(i, j);
            if (i && j)
                least = MIN(edits[i - 1][j - 1] + (a[i - 1] != b[j - 1]),
                            MIN(edits[i - 1][j], edits[i][j - 1]) + 1);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                least = MIN(least, edits[i - 2][j - 2] + 1);
            edits[i][j] = least;
        }
    }
    return edits[rows][columns];
}

char *spelling_nearest(const char *name)
{
    struct strv all = {0};
    for (const struct setting *setting = settings; setting->name; setting++)
        strv_take(&all, spelling_of_setting(setting->name));
    for (const struct option *row = spellings; row->names; row++)
        if (!spelling_is_refused(row))
            strv_split(&all, row->names, " ");
    const char *nearest = NULL;
    size_t least = (strlen(name) + 1) / 2 + 1; /* further than that, it is another word */
    for (size_t i = 0; i < all.count; i++) {
        bool is_cut_short = strlen(name) > 2 && text_starts_with(all.items[i], name);
        size_t edits = is_cut_short ? 1 : distance(name, all.items[i]);
        if (edits < least) {
            least = edits;
            nearest = all.items[i];
        }
    }
    char *result = xstrdup(nearest);
    strv_clear(&all);
    return result;
}
