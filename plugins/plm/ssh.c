/* Starts each daemon with ssh, or with the command in the parameter `ssh`. */
#include <stdlib.h>
#include <string.h>

#include "opal/util/words.h"
#include "orted/plm.h"

#define SSH_OWN_FAILURE 255

/* The daemon has no terminal to ask on, and a master connection would outlive the job.
 * ssh keeps the first value of an option, so the user's own come before these. */
static const char *const ssh_options[] = {"-x", "-T", "-oBatchMode=yes", "-oConnectTimeout=10",
                                          "-oControlMaster=no"};

static void build_command(const struct host *host, size_t count, const struct strv *daemon,
                          struct strv *command)
{
    words_split(command, param_get("ssh", "ssh"));
    words_split(command, param_get("ssh_args", ""));
    if (strcmp(basename(command->items[0]), "ssh") == 0)
        for (size_t i = 0; i < ARRAY_LEN(ssh_options); i++)
            strv_add(command, ssh_options[i]);
    if (host->port) {
        strv_add(command, "-p");
        strv_take(command, xasprintf("%u", host->port));
    }
    strv_take(command,
              host->user ? xasprintf("%s@%s", host->user, host->name) : xstrdup(host->name));
    for (size_t i = 0; i < daemon->count; i++)
        strv_take(command, words_quote(daemon->items[i]));
}

/* A host may still be coming up, but repeating a refused login can lock the account. */
static bool may_succeed_later(int exit_code, const char *errors)
{
    bool is_ssh_error = exit_code == SSH_OWN_FAILURE || (exit_code == 1 && param_get("ssh", NULL));
    return is_ssh_error && !strstr(errors, "Permission denied") &&
           !strstr(errors, "Host key verification failed") &&
           !strstr(errors, "Too many authentication failures");
}

const struct plm_component plm_ssh_component = {
    .base = {.name = "ssh", .interface_version = PLM_INTERFACE_VERSION, .priority = 10},
    .build_command = build_command,
    .may_succeed_later = may_succeed_later,
};
