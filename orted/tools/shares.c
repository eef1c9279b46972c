#include "orted/tools/shares.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "opal/util/env.h"
#include "opal/util/files.h"

/* As those in /proc do. Its copy would be empty. */
static bool hides_size(const char *path, const struct stat *status)
{
    int fd = status->st_size == 0 ? open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC) : -1;
    bool has_data = fd >= 0 && read(fd, &(char){0}, 1) > 0;
    fd_close(&fd);
    return has_data;
}

/* Takes the name and the path. */
static bool add(struct job_spec *spec, char *name, char *path, struct error *err)
{
    spec->shares = xreallocarray(spec->shares, spec->share_count + 1, sizeof *spec->shares);
    struct share *share = &spec->shares[spec->share_count++];
    struct stat status;
    *share = (struct share){.name = name, .path = path};
    if (spec->share_count > MAX_SHARES)
        return error_set(err, "a job can share %d files at most", MAX_SHARES);
    if (stat(path, &status) < 0 || access(path, R_OK) < 0)
        return error_errno(err, "cannot read %s", path);
    share->size = (uint64_t)status.st_size;
    share->version = share_version(&status);
    share->is_executable = access(path, X_OK) == 0;
    if (!S_ISREG(status.st_mode))
        return error_set(err, "%s is not a regular file", path);
    return !hides_size(path, &status) ||
           error_set(err, "%s does not tell its size; share a copy of it", path);
}

static bool check_name(const struct job_spec *spec, const char *name, struct error *err)
{
    if (fnmatch("+([A-Za-z0-9_])", name, FNM_EXTMATCH) != 0)
        return error_set(err, "the name \"%s\" may have only letters, digits and '_'", name);
    for (size_t i = 0; i < spec->share_count; i++)
        if (strcasecmp(spec->shares[i].name, name) == 0)
            return error_set(err, "the name %s is given twice", name);
    return true;
}

bool shares_add_file(struct parser *parser, const char *value, struct error *err)
{
    const char *file = strchr(value, '=');
    if (!file || !*++file)
        return error_set(err, "expected NAME=FILE, not \"%s\"", value);
    char *name = xstrndup(value, strcspn(value, "="));
    if (!check_name(parser->spec, name, err)) {
        free(name);
        return false;
    }
    int fd = descriptor_named(file);
    return add(parser->spec, name,
               fd >= 0 ? path_of_descriptor(getpid(), fd) : path_join(parser->spec->folder, file),
               err);
}

static uint32_t find_program(const struct job_spec *spec, const char *path)
{
    for (uint32_t i = 0; i < spec->share_count; i++)
        if (!spec->shares[i].name && strcmp(spec->shares[i].path, path) == 0)
            return i + 1;
    return 0;
}

/* One that is not here is looked for on the nodes, and reported there if it is missing. */
bool shares_add_programs(struct job_spec *spec, struct error *err)
{
    for (struct app *app = spec->apps; app < spec->apps + spec->app_count; app++) {
        char *path =
            job_spec_find_program(spec, app, env_get(&app->env, "PATH") ? &app->env : &spec->env);
        if (!path)
            continue;
        if (!find_program(spec, path) && !add(spec, NULL, xstrdup(path), err)) {
            free(path);
            return false;
        }
        app->preloaded = find_program(spec, path);
        free(path);
    }
    return true;
}
