/* Starts, stops and looks at a persistent DVM. */
#include <fnmatch.h>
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
#include "orted/tools/census.h"
#include "orted/tools/control.h"
#include "orted/tools/options.h"
#include "orted/tools/prte.h"

static const char usage[] =
    "Usage: ortectl COMMAND [--dvm NAME] [--json]\n\n"
    "  start [-H LIST] [--hostfile FILE] ...  start a DVM, with prun's options for hosts and "
    "daemons\n"
    "  stop                                   end its jobs, and then the DVM\n"
    "  status                                 show its nodes, slots and queue\n"
    "  ps                                     show its jobs\n"
    "  kill [-s SIGNAL] JOB                   signal a job (default: TERM), or cancel a queued "
    "one\n"
    "  info                                   show every setting here, and where it comes from\n\n"
    "prun --dvm NAME runs a job on it. The name of one that was given none is " DEFAULT_DVM ".\n";

struct request {
    const char *command;
    struct msg_signal kill;
};

static bool is_command(const struct request *request, const char *name)
{
    return strcmp(request->command, name) == 0;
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

static bool parse_option(int option, const char *word, struct request *request, struct error *err)
{
    if (option == 'd')
        return param_set("dvm", optarg, PARAM_COMMAND_LINE, setting_check, err);
    if (option == 'u')
        return prte_choose_dvm(optarg, err);
    if (option == 'j')
        return param_set("json", "yes", PARAM_COMMAND_LINE, NULL, err);
    if (option == 's' && is_command(request, "kill"))
        return parse_signal(optarg, &request->kill.signal, err);
    if (option == ':')
        return error_set(err, "%s needs a value", word);
    return error_set(err, "%s has no such option; see ortectl --help", request->command);
}

static bool parse(int argc, char **argv, struct request *request, struct error *err)
{
    static const struct option options[] = {{"dvm", required_argument, NULL, 'd'},
                                            {"dvm-uri", required_argument, NULL, 'u'},
                                            {"json", no_argument, NULL, 'j'},
                                            {0}};
    for (int option; (option = getopt_long(argc, argv, ":s:", options, NULL)) != -1;)
        if (!parse_option(option, argv[optind - 1], request, err))
            return false;
    if (is_command(request, "kill") &&
        (optind == argc || !text_to_number(argv[optind++], 1, UINT32_MAX, &request->kill.job)))
        return error_set(err, "kill needs the number of a job, as ortectl ps shows it");
    int signal = request->kill.signal;
    request->kill.ends_job = signal == SIGINT || signal == SIGTERM || signal == SIGHUP ||
                             signal == SIGQUIT || signal == SIGKILL;
    return optind == argc ? settings_load(SITE_SETTINGS, err)
                          : error_set(err, "%s takes no \"%s\"", request->command, argv[optind]);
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
        return param_set("json", "yes", PARAM_COMMAND_LINE, NULL, NULL);
    if (!setting_flag("quiet"))
        printf("DVM ready; run jobs with prun --dvm %s\n", setting_text("dvm"));
    return true;
}

static bool show(const struct request *request, int socket, const char *name, struct error *err)
{
    struct msg_census census = {0};
    if (!control_ask(socket, &census, err))
        return false;
    if (is_command(request, "ps"))
        census_print_jobs(&census, setting_flag("json"));
    else
        census_print_status(&census, name, rendezvous_peer(socket), setting_flag("json"));
    message_free(MSG_CENSUS, &census);
    return true;
}

static bool act(const struct request *request, struct error *err)
{
    char *name;
    int socket = rendezvous_connect(setting_text("dvm"), &name, err);
    bool ok = socket >= 0;
    if (ok && is_command(request, "stop"))
        ok = control_stop(socket, err);
    else if (ok && is_command(request, "kill"))
        ok = control_kill(socket, &request->kill, err);
    else if (ok)
        ok = show(request, socket, name, err);
    free(name);
    return ok;
}

static bool run(const char *command, int argc, char **argv, struct error *err)
{
    struct request request = {.command = command, .kill.signal = SIGTERM};
    if (is_command(&request, "start"))
        return start(argc, argv, err) && (!setting_flag("json") || act(&request, err));
    if (fnmatch("@(stop|status|ps|kill|info)", request.command, FNM_EXTMATCH) != 0)
        return error_set(err, "there is no command \"%s\"; see ortectl --help", command);
    if (!parse(argc, argv, &request, err))
        return false;
    if (!is_command(&request, "info"))
        return act(&request, err);
    census_print_settings(setting_flag("json"));
    return true;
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
            return fputs(usage, stdout) < 0;
        if (strcmp(argv[i], "--version") == 0)
            return puts("ortectl (" PACKAGE_NAME ") " PACKAGE_VERSION) < 0;
    }
    signal(SIGPIPE, SIG_IGN);
    bool ok = run_by_name(argc, argv, &err);
    if (ok && (fflush(stdout) == 0 || error_errno(&err, "cannot write to stdout")))
        return EXIT_SUCCESS;
    log_error("%s", err.text);
    return EXIT_FAILURE;
}
