/* Starts and stops a persistent DVM, and looks at the user's jobs. */
#include <getopt.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "config.h"
#include "opal/util/log.h"
#include "opal/util/text.h"
#include "orted/job/settings.h"
#include "orted/odls/rendezvous.h"
#include "orted/tools/control.h"
#include "orted/tools/ctl/commands.h"
#include "orted/tools/options.h"
#include "orted/tools/prte.h"

#define MIN_INTERVAL 0.01

static const struct command {
    const char *name;
    const char *options; /* their letters in `parse`, beside those that all take */
    bool takes_words;
    command_fn *run; /* NULL: it has prun's options */
    const char *synopsis, *help;
} commands[] = {
    {"start", "", false, NULL, "[OPTION]...", "start a DVM, and return when it is ready"},
    {"stop", "", false, command_stop, "", "end its jobs, and then the DVM"},
    {"status", "", false, command_status, "", "show its nodes, slots and queue"},
    {"ps", "pt", false, command_ps, "[--pid PID] [--threads]",
     "show your jobs, with or without a DVM, and what their ranks use"},
    {"top", "pt", false, command_top, "[--pid PID] [--threads]", "show the same, live"},
    {"stats", "pHaci", false, command_stats,
     "[--pid PID] [--host NAME] [--all] [--clear] [--interval TIME|off]",
     "show the nodes' load, memory, and counters of disks and networks"},
    {"events", "p", false, command_events, "[--pid PID]",
     "print events as they happen, as JSON Lines"},
    {"query", "pH", true, command_query, "[--pid PID] [--host NAME] 'NAME[KEY=VALUE]'...",
     "answer PBS's resource queries, such as 'resi[proc=7]' or loadave"},
    {"segments", "p", false, command_segments, "[--pid PID]",
     "list the shared memory that your jobs hold"},
    {"kill", "ps", true, command_kill, "[-s SIGNAL] JOB",
     "signal a job (default: TERM), or cancel a queued one"},
    {"release", "p", true, command_release, "JOB", "let a job go that waits for a debugger"},
    {"info", "", false, command_info, "", "show the components, and each setting with its source"},
};

static int print_usage(void)
{
    puts("Usage: ortectl COMMAND [--dvm NAME] [--json]\n");
    for (const struct command *each = commands; each < commands + ARRAY_LEN(commands); each++)
        printf("  %s%s%s\n      %s\n", each->name, *each->synopsis ? " " : "", each->synopsis,
               each->help);
    puts("\nOptions of start:");
    options_print_for_dvm();
    return puts("\nprun --dvm NAME runs a job on a DVM. The name of one that was given none "
                "is " DEFAULT_DVM
                ".\n--pid PID names a job by the process id of its prun, in place of JOB.") < 0;
}

static bool parse_signal(const char *text, int32_t *signal, struct error *err)
{
    uint32_t number = 0;
    const char *name = strncasecmp(text, "SIG", 3) == 0 ? text + 3 : text;
    for (int each = 1; each < SIGRTMIN; each++)
        if (sigabbrev_np(each) && strcasecmp(sigabbrev_np(each), name) == 0)
            number = (uint32_t)each;
    if (!number && !text_to_number(text, 1, (uint32_t)SIGRTMAX, &number))
        return error_set(err, "\"%s\" is not a signal", text);
    *signal = (int32_t)number;
    return true;
}

static bool parse_interval(const char *text, double *seconds, struct error *err)
{
    return strcmp(text, "off") == 0 ||
           (text_to_seconds(text, seconds) && (*seconds == 0 || *seconds >= MIN_INTERVAL)) ||
           error_set(err, "--interval needs a time of at least %g s, or off, not \"%s\"",
                     MIN_INTERVAL, text);
}

static bool apply_option(int option, struct invocation *call, struct error *err)
{
    switch (option) {
    case 'd':
        return param_set("dvm", optarg, PARAM_COMMAND_LINE, setting_check, err);
    case 'u':
        return prte_choose_dvm(optarg, err);
    case 'p':
        return text_to_number(optarg, 1, INT32_MAX, &call->pid) ||
               error_set(err, "\"%s\" is not a process id", optarg);
    case 's':
        return parse_signal(optarg, &call->signal, err);
    case 'i':
        call->sets_interval = true;
        return parse_interval(optarg, &call->interval, err);
    case 'H':
        call->host = optarg;
        return true;
    case 't':
        return call->shows_threads = true;
    case 'a':
        return call->shows_all = true;
    case 'c':
        return call->clears = true;
    default:
        return param_set("json", "yes", PARAM_COMMAND_LINE, NULL, err);
    }
}

static bool parse(const struct command *command, int argc, char **argv, struct invocation *call,
                  struct error *err)
{
    static const struct option options[] = {
        {"dvm", required_argument, NULL, 'd'},  {"dvm-uri", required_argument, NULL, 'u'},
        {"json", no_argument, NULL, 'j'},       {"pid", required_argument, NULL, 'p'},
        {"host", required_argument, NULL, 'H'}, {"interval", required_argument, NULL, 'i'},
        {"threads", no_argument, NULL, 't'},    {"all", no_argument, NULL, 'a'},
        {"clear", no_argument, NULL, 'c'},      {0}};
    for (int option; (option = getopt_long(argc, argv, ":s:", options, NULL)) != -1;) {
        if (option == ':')
            return error_set(err, "%s needs a value", argv[optind - 1]);
        if (!strchr("duj", option) && !strchr(command->options, option))
            return error_set(err, "%s has no such option; see ortectl --help", command->name);
        if (!apply_option(option, call, err))
            return false;
    }
    call->words = (struct strv){argv + optind, (size_t)(argc - optind)};
    if (optind < argc && !command->takes_words)
        return error_set(err, "%s takes no \"%s\"", command->name, argv[optind]);
    return settings_load(SITE_SETTINGS, err);
}

static bool start(int argc, char **argv, struct error *err)
{
    static struct private_root root;
    if (!options_parse_for_dvm(argc, argv, err))
        return false;
    if (!setting_text("dvm"))
        param_set("dvm", DEFAULT_DVM, PARAM_COMMAND_LINE, NULL, NULL);
    bool as_json = setting_flag("json");
    param_unset("json"); /* or it would hold for the jobs */
    if (!control_start(&root, true, err))
        return false;
    if (as_json)
        return command_status(&(struct invocation){.as_json = true}, err);
    if (!setting_flag("quiet"))
        printf("DVM ready; run jobs with prun --dvm %s\n", setting_text("dvm"));
    return true;
}

static bool run(const char *name, int argc, char **argv, struct error *err)
{
    struct invocation call = {.command = name, .signal = SIGTERM};
    for (const struct command *each = commands; each < commands + ARRAY_LEN(commands); each++) {
        if (strcmp(each->name, name) != 0)
            continue;
        if (!each->run)
            return start(argc, argv, err);
        if (!parse(each, argc, argv, &call, err))
            return false;
        call.as_json = setting_flag("json");
        return each->run(&call, err);
    }
    return error_set(err, "there is no command \"%s\"; see ortectl --help", name);
}

static bool run_by_name(int argc, char **argv, struct error *err)
{
    const char *name = argc > 0 ? basename(argv[0]) : "";
    if (strcmp(name, "prte") == 0)
        return prte_run(argv, err);
    if (strcmp(name, "pterm") == 0)
        return run("stop", argc, argv, err);
    return argc > 1 ? run(argv[1], argc - 1, argv + 1, err)
                    : error_set(err, "no command was given; see ortectl --help");
}

int main(int argc, char **argv)
{
    struct error err;
    log_set_prefix("ortectl");
    open_missing_stdio();
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "--help") == 0 || strcmp(argv[i], "-h") == 0)
            return print_usage();
        if (strcmp(argv[i], "--version") == 0)
            return puts("ortectl (" PACKAGE_NAME ") " PACKAGE_VERSION) < 0;
    }
    signal(SIGPIPE, SIG_IGN);
    bool ok = run_by_name(argc, argv, &err);
    if ((fflush(stdout) == 0 || error_errno(&err, "cannot write to stdout")) && ok)
        return EXIT_SUCCESS;
    log_error("%s", err.text);
    return EXIT_FAILURE;
}
