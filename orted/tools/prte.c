#include "orted/tools/prte.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "opal/proc/reap.h"
#include "opal/util/text.h"
#include "opal/util/textfile.h"
#include "orted/job/settings.h"
#include "orted/odls/rendezvous.h"
#include "orted/tools/control.h"
#include "orted/tools/options.h"

struct prte {
    struct strv words; /* those that are prun's too */
    const char *uri_file;
    bool daemonizes, is_silent;
};

static bool sort_words(struct prte *prte, char **argv, struct error *err)
{
    for (char **word = argv; *word; word++) {
        if (strcmp(*word, "--daemonize") == 0)
            prte->daemonizes = true;
        else if (strcmp(*word, "--no-ready-msg") == 0)
            prte->is_silent = true;
        else if (text_starts_with(*word, "--report-uri="))
            prte->uri_file = strchr(*word, '=') + 1;
        else if (strcmp(*word, "--report-uri") != 0)
            strv_add(&prte->words, *word);
        else if (word[1])
            prte->uri_file = *++word;
        else
            return error_set(err, "--report-uri needs a value");
    }
    return true;
}

static bool report_uri(const char *path, struct error *err)
{
    FILE *file = strcmp(path, "-") == 0   ? stdout
                 : strcmp(path, "+") == 0 ? stderr
                                          : fopen(path, "we");
    bool ok = file && fprintf(file, "%s\n", setting_text("dvm")) > 0 && fflush(file) == 0;
    if (!ok)
        error_errno(err, "cannot write %s", path);
    if (file && file != stdout && file != stderr)
        fclose(file);
    return ok;
}

/* Scripts that pass a URI around may run several DVMs at once. */
static void choose_name(const struct prte *prte)
{
    char *name = prte->uri_file ? xasprintf("prte-%d", getpid()) : xstrdup(DEFAULT_DVM);
    if (!setting_text("dvm"))
        param_set("dvm", name, PARAM_COMMAND_LINE, NULL, NULL);
    free(name);
}

bool prte_run(char **argv, struct error *err)
{
    static struct prte prte;
    static struct private_root root;
    if (!sort_words(&prte, argv, err) ||
        !options_parse_for_dvm((int)prte.words.count, prte.words.items, err))
        return false;
    choose_name(&prte);
    if (!control_start(&root, prte.daemonizes, err))
        return false;
    if (prte.uri_file && !report_uri(prte.uri_file, err)) {
        kill(root.guardian, SIGTERM);
        private_root_stop(&root);
        return false;
    }
    if (!prte.is_silent)
        puts("DVM ready");
    fflush(stdout);
    int status = 0;
    if (!prte.daemonizes)
        waitpid(root.guardian, &status, 0);
    return status == 0 || error_set(err, "the DVM %s", status_describe(status).text);
}

static bool set_name(void *arg, char *name, struct error *err)
{
    *(bool *)arg = true;
    return param_set("dvm", name, PARAM_COMMAND_LINE, setting_check, err);
}

bool prte_choose_dvm(const char *uri, struct error *err)
{
    if (!text_starts_with(uri, "file:"))
        return param_set("dvm", uri, PARAM_COMMAND_LINE, setting_check, err);
    const char *path = uri + strlen("file:");
    bool is_set = false;
    return textfile_read(path, set_name, &is_set, err) &&
           (is_set || error_set(err, "%s names no DVM", path));
}
