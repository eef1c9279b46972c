#include "orted/tools/options.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "opal/util/files.h"
#include "opal/util/log.h"
#include "opal/util/size.h"
#include "opal/util/text.h"
#include "orted/job/settings.h"
#include "orted/tools/borrowed.h"
#include "orted/tools/dialect.h"
#include "orted/tools/exports.h"
#include "orted/tools/help.h"
#include "orted/tools/outputs.h"
#include "orted/tools/parameters.h"
#include "orted/tools/programs.h"
#include "orted/tools/shares.h"
#include "orted/tools/spellings.h"
#include "orted/tools/wishes.h"

/* The shell's name for the folder comes first: other hosts may know only that one. */
static bool describe_submitter(struct job_spec *spec, struct error *err)
{
    for (char **entry = environ; *entry; entry++)
        if (!text_starts_with(*entry, "ORTED_DVM=")) /* a rank's prun would wait for its own slot */
            strv_add(&spec->env, *entry);
    spec->umask = umask(0);
    umask(spec->umask);
    spec->terminal_group = tcgetpgrp(STDIN_FILENO) < 0 ? 0 : getpgrp();
    spec->folder = get_current_dir_name();
    return spec->folder || error_errno(err, "cannot tell the current folder");
}

/* Ours come last, to win over another launcher's of the same strength. */
static bool load_settings(struct parser *parser, struct error *err)
{
    parameters_read_home(parser);
    return borrowed_read_environment(err) && settings_load(SITE_SETTINGS, err);
}

/* Each gets a copy of what is common, so a short command can make a huge job. */
static bool make_apps(struct parser *parser, struct error *err)
{
    size_t bytes = 0;
    struct job_spec *spec = parser->spec;
    const struct app *common = &parser->common.app;
    const char *folder = common->folder ? common->folder : spec->folder;
    spec->app_count = parser->draft_count;
    spec->apps = xcalloc(spec->app_count, sizeof *spec->apps);
    for (size_t i = 0; i < spec->app_count; i++) {
        const struct app *own = &parser->drafts[i].app;
        struct app *app = &spec->apps[i];
        strv_add_all(&app->argv, &own->argv);
        app->count = own->count ? own->count : common->count;
        app->folder = xstrdup(own->folder ? own->folder : folder);
        app->pset = xstrdup(own->pset ? own->pset : common->pset);
        exports_finish(parser, &parser->drafts[i], app);
        if (!app_count_bytes(app, &bytes, err))
            return false;
    }
    return true;
}

/* The daemon opens these, and has other descriptors. */
static char *output_pattern(const char *setting)
{
    const char *pattern = setting_text(setting);
    int fd = pattern ? descriptor_named(pattern) : -1;
    return fd >= 0 ? path_of_descriptor(getpid(), fd) : xstrdup(pattern);
}

static void describe_output(struct job_spec *spec)
{
    const char *folder = setting_text("output_filename");
    const char *copies = setting_text("copy_output");
    spec->output_folder = folder ? path_join(spec->folder, folder) : NULL;
    spec->stdout_pattern = output_pattern("outfile_pattern");
    spec->stderr_pattern = output_pattern("errfile_pattern");
    spec->hides_stdout = copies ? !setting_flag("copy_output") && (folder || spec->stdout_pattern)
                                : spec->stdout_pattern != NULL;
    spec->hides_stderr = copies ? !setting_flag("copy_output") && (folder || spec->stderr_pattern)
                                : spec->stderr_pattern != NULL;
    spec->merges_stderr = setting_flag("merge_stderr_to_stdout");
    spec->tag_pattern = xstrdup(setting_text("prepend_pattern"));
    spec->tag_output = setting_flag("tag_output") || spec->tag_pattern;
    spec->timestamp_output = setting_flag("timestamp_output");
}

static void apply_settings(struct job_spec *spec)
{
    const char *reader = setting_text("stdin");
    spec->stdin_rank = strcmp(reader, "all") == 0    ? STDIN_ALL
                       : strcmp(reader, "none") == 0 ? STDIN_NONE
                                                     : setting_number("stdin");
    describe_output(spec);
    spec->oversubscribe = setting_flag("oversubscribe");
    spec->timeout = setting_seconds("timeout");
    spec->grace = setting_seconds("grace");
    if (!text_to_bool(setting_text("with_ft"), &spec->tolerates_faults))
        spec->tolerates_faults = true; /* it is "ulfm", or its other name "mpi" */
    spec->stops_on_exec = setting_flag("stop_on_exec");
    spec->stops_in_init = setting_flag("stop_in_init");
    spec->traces_stacks = setting_flag("get_stack_traces");
    if (setting_text("shm_quota"))
        size_parse(setting_text("shm_quota"), &spec->shm_quota);
    spec->keep_going = setting_flag("keep_going") || spec->tolerates_faults;
}

static bool read_limits(struct job_spec *spec, struct error *err)
{
    const char *limits = setting_text("limit");
    if (limits && !limits_parse(&spec->limits, limits, err))
        return error_set(err, "--limit: %s", err->text);
    return !param_was_typed("get_stack_traces") || !spec->traces_stacks || spec->timeout > 0 ||
           limits_have(&spec->limits, RESOURCE_WALLTIME) ||
           error_set(err, "--get-stack-traces needs --timeout, or a walltime limit");
}

static bool check_dvm_settings(struct error *err)
{
    for (const char *const *setting = daemon_settings; *setting && setting_text("dvm"); setting++) {
        if (!param_was_typed(*setting))
            continue;
        char *spelling = spelling_of_setting(*setting);
        error_set(err, "the DVM is running already, so give --%s to ortectl start", spelling);
        free(spelling);
        return false;
    }
    return true;
}

/* A command without a program can hold only settings, and hosts. */
static bool take_hosts_only(struct parser *parser, const char *advice, struct error *err)
{
    const struct app *own = &parser->draft.app, *common = &parser->common.app;
    if (own->count || own->folder || own->pset || own->env.count || own->inherited.count ||
        common->env.count || common->inherited.count || parser->named.count || parser->app_file ||
        parser->spec->share_count)
        return error_set(
            err, "ranks, sets, folders, files, variables and MPI parameters belong to a job; %s",
            advice);
    strv_add_all(&parser->common.hosts, &parser->draft.hosts);
    char *list = strv_join(&parser->common.hosts, ",");
    if (*list)
        param_set("host", list, PARAM_COMMAND_LINE, NULL, NULL);
    free(list);
    return true;
}

static bool finish_batch(struct parser *parser, struct error *err)
{
    if (parser->draft_count > 0)
        return error_set(err, "--batch gives the programs, so the command cannot name one too");
    return take_hosts_only(parser, "put them on the lines of the batch", err) &&
           (!setting_text("dvm") || !param_was_typed("host") ||
            error_set(err, "the DVM has its hosts; choose among them with -H on each line"));
}

static bool finish_job(struct parser *parser, struct error *err)
{
    if (param_was_typed("batch_log"))
        return error_set(err, "--batch-log needs --batch");
    parser->spec->dialect = (uint8_t)dialect_choose(parser->name);
    apply_settings(parser->spec);
    return make_apps(parser, err) && wishes_finish(parser, err) &&
           job_spec_check_bytes(parser->spec, err) && read_limits(parser->spec, err) &&
           (!setting_flag("preload_binary") || shares_add_programs(parser->spec, err));
}

static bool suits_dvm(const struct setting *setting)
{
    for (const char *const *name = daemon_settings; *name; name++)
        if (strcmp(*name, setting->name) == 0)
            return true;
    return names_include("host dvm json quiet sample_interval " SINKS_OF_A_DVM, setting->name);
}

void options_print_for_dvm(void)
{
    for (const struct setting *setting = settings; setting->name; setting++)
        if (suits_dvm(setting))
            help_print_setting(setting);
}

/* A job's settings would pass for the DVM's own, or do nothing. */
static bool check_only_dvm_settings(struct error *err)
{
    for (const struct setting *setting = settings; setting->name; setting++) {
        bool is_known = suits_dvm(setting);
        if (!is_known && param_was_typed(setting->name)) {
            char *spelling = spelling_of_setting(setting->name);
            error_set(err, "--%s belongs to a job; give it to prun", spelling);
            free(spelling);
            return false;
        }
        if (!is_known)
            param_unset(setting->name);
    }
    return true;
}

bool options_parse_for_dvm(int argc, char **argv, struct error *err)
{
    static struct job_spec spec;
    struct parser parser = {.spec = &spec, .name = "prun", .words = argv + (argc > 0)};
    bool ok = describe_submitter(&spec, err) && programs_read_options(&parser, err) &&
              (!*parser.words || error_set(err, "start takes no \"%s\"", *parser.words)) &&
              take_hosts_only(&parser, "give them to prun", err) && load_settings(&parser, err) &&
              check_only_dvm_settings(err) && outputs_prepare(&spec, err);
    parser_clear(&parser);
    return ok;
}

bool options_parse(int argc, char **argv, struct job_spec *spec, struct error *err)
{
    struct parser parser = {
        .spec = spec, .name = argc ? basename(argv[0]) : "prun", .words = argv + (argc > 0)};
    bool ok = describe_submitter(spec, err) && programs_read(&parser, err) &&
              load_settings(&parser, err) && check_dvm_settings(err) &&
              (param_was_typed("batch") ? finish_batch : finish_job)(&parser, err) &&
              outputs_prepare(spec, err);
    for (size_t i = 0; ok && i < parser.notes.count && !setting_flag("quiet"); i++)
        log_error("%s", parser.notes.items[i]);
    parser_clear(&parser);
    return ok;
}
