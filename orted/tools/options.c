#include "orted/tools/options.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "config.h"
#include "opal/util/env.h"
#include "opal/util/files.h"
#include "opal/util/text.h"
#include "orted/job/settings.h"

struct parser {
    int argc;
    char **argv; /* from the word before this program's options */
    struct job_spec *spec;
    struct app *app;
    struct strv hosts;
};

/* The options that are not plain settings. */
struct command_option {
    const char *name;
    const char *argument;
    bool (*apply)(struct parser *parser, const char *value, struct error *err);
    const char *help;
};

static bool set_count(struct parser *parser, const char *value, struct error *err)
{
    return text_to_number(value, 1, JOB_MAX_RANKS, &parser->app->count) ||
           error_set(err, "\"%s\" is not a number from 1 to %d", value, JOB_MAX_RANKS);
}

static bool export_variable(struct parser *parser, const char *value, struct error *err)
{
    if (!*value || *value == '=')
        return error_set(err, "\"%s\" is not NAME or NAME=VALUE", value);
    if (strchr(value, '='))
        env_apply(&parser->app->env, &(struct strv){(char **)&value, 1});
    else if (getenv(value))
        env_set(&parser->app->env, value, "%s", getenv(value));
    return true;
}

static bool set_folder(struct parser *parser, const char *value, struct error *err)
{
    free(parser->app->folder);
    parser->app->folder = path_join(parser->spec->folder, value);
    return true;
}

static bool set(const char *name, const char *value, struct error *err)
{
    return param_set(name, value, PARAM_COMMAND_LINE, setting_check, err);
}

static bool set_parameter(struct parser *parser, const char *key, struct error *err)
{
    if (optind >= parser->argc || !*key || strchr(key, '='))
        return error_set(err, "it needs a key and a value, as two words");
    const char *value = parser->argv[optind++];
    if (!setting_find(key)) {
        char *name = xasprintf("OMPI_MCA_%s", key);
        env_set(&parser->spec->env, name, "%s", value);
        free(name);
    }
    return set(key, value, err);
}

static bool add_hosts(struct parser *parser, const char *value, struct error *err)
{
    strv_add(&parser->hosts, value);
    char *all = strv_join(&parser->hosts, ",");
    bool ok = set("host", all, err);
    free(all);
    return ok;
}

static bool accept_as_default(struct parser *parser, const char *value, struct error *err)
{
    return true;
}

static bool print_version(struct parser *parser, const char *value, struct error *err)
{
    puts("prun (" PACKAGE_NAME ") " PACKAGE_VERSION);
    exit(EXIT_SUCCESS);
}

static bool print_help(struct parser *parser, const char *value, struct error *err);

static const struct command_option command_options[] = {
    {"n", "N", set_count, "ranks of this program (default: one for each slot)"},
    {"x", "NAME[=VALUE]", export_variable, "set a variable for this program"},
    {"wdir", "DIR", set_folder, "run this program in that folder"},
    {"mca", "KEY VALUE", set_parameter, "set a parameter of Open MPI, or a setting below"},
    {"allow-run-as-root", NULL, accept_as_default, "accepted; root needs no flag"},
    {"version", NULL, print_version, "print the version"},
    {"help", NULL, print_help, "print this"},
    {"host", "LIST", add_hosts, NULL}, /* a setting, but repeats add up */
};

static const char *const aliases[][2] = {
    {"np", "n"},    {"N", "ppn"},  {"H", "host"},    {"machinefile", "hostfile"},
    {"wd", "wdir"}, {"h", "help"}, {"V", "version"}, {"v", "verbose"},
};

static char *with_dashes(const char *setting)
{
    char *name = xstrdup(setting);
    for (char *c = name; (c = strchr(c, '_'));)
        *c = '-';
    return name;
}

static const char *dashes_before(const char *name)
{
    return strlen(name) <= 2 ? "-" : "--";
}

static void print_option(const char *name, const char *argument, const char *help,
                         const char *fallback)
{
    int width = printf("  %s%s", dashes_before(name), name);
    for (size_t i = 0; i < ARRAY_LEN(aliases); i++)
        if (strcmp(aliases[i][1], name) == 0)
            width += printf(", %s%s", dashes_before(aliases[i][0]), aliases[i][0]);
    width += printf(" %s", argument ? argument : "");
    printf("%*s%s", width < 28 ? 28 - width : 2, "", help);
    if (argument && fallback)
        printf(" (default: %s)", fallback);
    putchar('\n');
}

static bool print_help(struct parser *parser, const char *value, struct error *err)
{
    puts("Usage: prun [options] program [args] [: [options] program [args]]...\n");
    for (const struct command_option *option = command_options; option->help; option++)
        print_option(option->name, option->argument, option->help, NULL);
    puts("\nSettings of the whole job. Each is also a variable, such as ORTED_TAG_OUTPUT=yes:");
    for (const struct setting *setting = settings; setting->name; setting++) {
        char *name = with_dashes(setting->name);
        print_option(name, setting->argument, setting->help, setting->fallback);
        free(name);
    }
    exit(EXIT_SUCCESS);
}

/* Every spelling, for getopt, beside the name that it stands for. */
struct spellings {
    struct strv names, meanings;
    struct option *table;
};

static void add_spelling(struct spellings *all, const char *name, const char *meaning,
                         bool takes_value)
{
    size_t count = all->names.count;
    strv_take(&all->names, with_dashes(name));
    strv_add(&all->meanings, meaning);
    all->table = xreallocarray(all->table, count + 2, sizeof *all->table);
    all->table[count] = (struct option){all->names.items[count], takes_value, NULL, 0};
    all->table[count + 1] = (struct option){0};
    for (size_t i = 0; i < ARRAY_LEN(aliases); i++)
        if (strcmp(aliases[i][1], name) == 0)
            add_spelling(all, aliases[i][0], meaning, takes_value);
}

static void list_spellings(struct spellings *all)
{
    for (const struct command_option *option = command_options; option->help; option++)
        add_spelling(all, option->name, option->name, option->argument);
    for (const struct setting *setting = settings; setting->name; setting++)
        add_spelling(all, setting->name, setting->name, setting->argument);
}

static bool apply(struct parser *parser, const char *name, const char *value, struct error *err)
{
    for (size_t i = 0; i < ARRAY_LEN(command_options); i++)
        if (strcmp(command_options[i].name, name) == 0)
            return command_options[i].apply(parser, value, err);
    return set(name, value ? value : "yes", err);
}

/* getopt also takes abbreviations, which every new option could break. */
static bool read_options(struct parser *parser, const struct spellings *all, struct error *err)
{
    optind = opterr = 0;
    for (;;) {
        const char *typed = parser->argv[optind ? optind : 1];
        int index = -1;
        int result = getopt_long_only(parser->argc, parser->argv, "+:", all->table, &index);
        if (result == -1)
            return true;
        int length = (int)strcspn(typed, "=");
        char *name = xstrndup(typed + strspn(typed, "-"), (size_t)length - strspn(typed, "-"));
        bool is_known = strv_contains(&all->names, name);
        free(name);
        if (!is_known)
            return error_set(err, "there is no option %.*s; see prun --help", length, typed);
        if (result != 0)
            return error_set(err, "%.*s %s", length, typed,
                             result == ':' ? "needs a value" : "takes no value");
        // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the list is never empty
        if (!apply(parser, all->meanings.items[index], optarg, err))
            return error_set(err, "%.*s: %s", length, typed, err->text);
    }
}

/* Leaves `argv` at the ':' after the program, or at the end. */
static bool read_app(struct parser *parser, const struct spellings *all, struct error *err)
{
    struct job_spec *spec = parser->spec;
    spec->apps = xreallocarray(spec->apps, spec->app_count + 1, sizeof *spec->apps);
    struct app *app = parser->app = &spec->apps[spec->app_count++];
    *app = (struct app){.folder = xstrdup(spec->folder)};
    if (!read_options(parser, all, err))
        return false;
    for (; optind < parser->argc && strcmp(parser->argv[optind], ":") != 0; optind++)
        strv_add(&app->argv, parser->argv[optind]);
    parser->argv += optind;
    parser->argc -= optind;
    if (app->argv.count > 0)
        return true;
    return error_set(err, spec->app_count > 1 || parser->argc > 0
                              ? "a program is missing before or after a ':'"
                              : "no program was given; see prun --help");
}

/* The shell's name for the folder comes first: other hosts may know only that one. */
static bool describe_submitter(struct job_spec *spec, struct error *err)
{
    for (char **entry = environ; *entry; entry++)
        strv_add(&spec->env, *entry);
    spec->umask = umask(0);
    umask(spec->umask);
    spec->terminal_group = tcgetpgrp(STDIN_FILENO) < 0 ? 0 : getpgrp();
    spec->folder = get_current_dir_name();
    return spec->folder || error_errno(err, "cannot tell the current folder");
}

static void apply_settings(struct job_spec *spec)
{
    const char *reader = setting_text("stdin");
    const char *output = setting_text("output_filename");
    spec->stdin_rank = strcmp(reader, "all") == 0    ? STDIN_ALL
                       : strcmp(reader, "none") == 0 ? STDIN_NONE
                                                     : setting_number("stdin");
    spec->output_folder = output ? path_join(spec->folder, output) : NULL;
    for (size_t i = 0; i < spec->app_count; i++)
        spec->apps[i].wishes = (struct wishes){
            .map_by = xstrdup(setting_text("map_by")),
            .rank_by = xstrdup(setting_text("rank_by")),
            .bind_to = xstrdup(setting_text("bind_to")),
            .cpu_set = xstrdup(setting_text("cpu_set")),
            .cpu_kind = xstrdup(setting_text("cpu_kind")),
            .rankfile = xstrdup(setting_text("rankfile")),
            .gpu_mode = xstrdup(setting_text("gpu_mode")),
            .per_node = setting_number("ppn"),
            .cpus_per_rank = setting_number("cpus_per_rank"),
            .gpus_per_rank = setting_number("gpus_per_rank"),
            .use_hwthreads = setting_flag("use_hwthread_cpus"),
            .no_local = setting_flag("nolocal"),
        };
    spec->oversubscribe = setting_flag("oversubscribe");
    spec->tag_output = setting_flag("tag_output");
    spec->timestamp_output = setting_flag("timestamp_output");
    spec->timeout = setting_seconds("timeout");
    spec->grace = setting_seconds("grace");
    spec->keep_going = setting_flag("keep_going");
}

bool options_parse(int argc, char **argv, struct job_spec *spec, struct error *err)
{
    struct parser parser = {.argc = argc, .argv = argv, .spec = spec};
    struct spellings all = {0};
    list_spellings(&all);
    bool ok = describe_submitter(spec, err);
    while (ok && parser.argc > 0)
        ok = read_app(&parser, &all, err);
    ok = ok && settings_load(SITE_SETTINGS, &spec->env, err);
    if (ok)
        apply_settings(spec);
    strv_clear(&parser.hosts);
    strv_clear(&all.names);
    strv_clear(&all.meanings);
    free(all.table);
    return ok;
}
