#include "orted/odls/choices.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "opal/proc/linkage.h"
#include "opal/proc/spawn.h"
#include "opal/util/files.h"
#include "opal/util/text.h"
#include "opal/util/textfile.h"

#define VARIABLE_PREFIX "OMPI_MCA_"
#define UCX_FILE "ucx.conf"
#define SITE_FILE "openmpi-mca-params.conf"

/* A line is "name = value", or options such as "--mca name value". */
static bool add_line(void *arg, char *line, struct error *err)
{
    struct strv *pairs = arg;
    struct strv words = {0};
    strv_split(&words, line, " \t=\"'");
    if (*line != '-' && words.count > 0) {
        char *value = strv_join(&(struct strv){words.items + 1, words.count - 1}, ",");
        strv_take(pairs, xasprintf("%s=%s", words.items[0], value));
        free(value);
    }
    for (size_t i = 0; *line == '-' && i + 2 < words.count; i++)
        if (strcmp(words.items[i] + strspn(words.items[i], "-"), "mca") == 0)
            strv_take(pairs, xasprintf("%s=%s", words.items[i + 1], words.items[i + 2]));
    strv_clear(&words);
    return true;
}

static void read_file(struct choices *choices, const char *folder, const char *name)
{
    if (!folder)
        return;
    char *path = path_join(folder, name);
    textfile_read(path, add_line, &choices->files, NULL);
    free(path);
}

static void add_list(struct strv *list, const char *text, const char *separators)
{
    strv_split(list, text ? text : "", separators);
}

static void read_named_files(const struct job_spec *spec, const struct app *app,
                             struct choices *choices)
{
    static const char *const variables[] = {
        VARIABLE_PREFIX "mca_base_param_files", VARIABLE_PREFIX "mca_param_files",
        VARIABLE_PREFIX "mca_base_param_file_prefix", VARIABLE_PREFIX "mca_base_envar_file_prefix"};
    struct strv names = {0};
    for (size_t i = 0; i < ARRAY_LEN(variables); i++)
        add_list(&names, job_spec_getenv(spec, app, variables[i]), ",:");
    for (size_t i = 0; i < names.count; i++)
        read_file(choices, app->folder, names.items[i]);
    strv_clear(&names);
}

/* An installation's etc is beside its lib and its bin. Most have none, or the same one. */
static void read_beside(const struct strv *folders, struct choices *choices)
{
    struct stat status, previous = {0};
    for (size_t i = 0; i < folders->count; i++) {
        char *etc = path_join(folders->items[i], "../etc");
        if (stat(etc, &status) == 0 &&
            (status.st_ino != previous.st_ino || status.st_dev != previous.st_dev)) {
            read_file(choices, etc, SITE_FILE);
            read_file(choices, etc, "ucx/" UCX_FILE);
            previous = status;
        }
        free(etc);
    }
}

static void read_installations(const struct job_spec *spec, const struct app *app,
                               struct choices *choices)
{
    struct strv folders = {0};
    char *program =
        spawn_find_program(app->argv.items[0], job_spec_getenv(spec, app, "PATH"), app->folder);
    if (!program)
        program = path_join(app->folder, app->argv.items[0]);
    struct linkage linkage;
    linkage_read(program, &linkage);
    strv_add_all(&folders, &linkage.folders);
    linkage_clear(&linkage);
    strv_take(&folders, xstrndup(program, (size_t)(basename(program) - program)));
    add_list(&folders, job_spec_getenv(spec, app, "LD_LIBRARY_PATH"), ":");
    add_list(&folders, job_spec_getenv(spec, app, "PATH"), ":");
    read_beside(&folders, choices);
    strv_clear(&folders);
    free(program);

    read_file(choices, job_spec_getenv(spec, app, "OPAL_PREFIX"), "etc/" SITE_FILE);
    read_file(choices, job_spec_getenv(spec, app, "OPAL_SYSCONFDIR"), SITE_FILE);
    read_file(choices, job_spec_getenv(spec, app, "MPI_SYSCONFIG"), SITE_FILE);
}

static void add_variables(struct choices *choices, const struct strv *env)
{
    for (size_t i = 0; i < env->count; i++) {
        if (text_starts_with(env->items[i], VARIABLE_PREFIX))
            strv_add(&choices->variables, env->items[i] + strlen(VARIABLE_PREFIX));
        else if (text_starts_with(env->items[i], "UCX_"))
            strv_add(&choices->variables, env->items[i]);
    }
}

void choices_collect(const struct job_spec *spec, struct choices *choices)
{
    *choices = (struct choices){0};
    add_variables(choices, &spec->env);
    read_file(choices, "/etc/openmpi", SITE_FILE);
    read_file(choices, "/etc/ucx", UCX_FILE);
    for (size_t i = 0; i < spec->app_count; i++) {
        const struct app *app = &spec->apps[i];
        add_variables(choices, &app->env);
        read_file(choices, job_spec_getenv(spec, app, "HOME"), ".openmpi/mca-params.conf");
        read_file(choices, job_spec_getenv(spec, app, "HOME"), UCX_FILE);
        read_file(choices, job_spec_getenv(spec, app, "UCX_CONFIG_DIR"), UCX_FILE);
        read_file(choices, app->folder, UCX_FILE);
        read_named_files(spec, app, choices);
        read_installations(spec, app, choices);
    }
}

void choices_clear(struct choices *choices)
{
    strv_clear(&choices->variables);
    strv_clear(&choices->files);
}
