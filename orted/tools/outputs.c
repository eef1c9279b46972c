#include "orted/tools/outputs.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "opal/util/files.h"
#include "orted/job/settings.h"

enum output_kind { LOG, DOCUMENT, FOLDER, REPLACED };

static const struct output {
    const char *setting, *option;
    enum output_kind kind;
} outputs[] = {
    {"events", "--events", LOG},
    {"report_json", "--report-json", DOCUMENT},
    {"report_html", "--report-html", DOCUMENT},
    {"trace", "--trace", FOLDER},
    {"prometheus", "--prometheus", REPLACED},
};

static bool can_replace(const char *path)
{
    char *copy = xstrdup(path);
    bool ok = access(dirname(copy), W_OK | X_OK) == 0;
    free(copy);
    return ok;
}

/* Opening a FIFO would wait for its reader, and closing it would then end the stream. */
static bool create(const char *path, bool empties)
{
    struct stat status;
    if (stat(path, &status) == 0 && S_ISFIFO(status.st_mode))
        return access(path, W_OK) == 0;
    int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | (empties ? O_TRUNC : 0), 0666);
    return fd >= 0 && close(fd) == 0;
}

/* The sink opens it anew, so without O_APPEND the two would write over each other. */
static bool share_descriptor(int fd)
{
    int flags = fcntl(fd, F_GETFL);
    return flags >= 0 && fcntl(fd, F_SETFL, flags | O_APPEND) == 0;
}

static bool make(const struct output *output, const char *path, bool is_in_batch)
{
    if (output->kind == FOLDER)
        return folder_make(path, 0777) && access(path, W_OK) == 0;
    return output->kind == REPLACED ? can_replace(path)
                                    : create(path, output->kind == DOCUMENT || !is_in_batch);
}

static char *find_path(const struct job_spec *spec, const char *name)
{
    const char *mark = spec->number ? strstr(name, "%j") : NULL;
    char *numbered = mark ? xasprintf("%.*s%u%s", (int)(mark - name), name, spec->number, mark + 2)
                          : xstrdup(name);
    char *path = path_join(spec->folder, numbered);
    free(numbered);
    return path;
}

static bool prepare(const struct job_spec *spec, const struct output *output, const char *name,
                    struct error *err)
{
    bool is_batch = param_was_typed("batch");
    if (is_batch && (output->kind == DOCUMENT || output->kind == FOLDER))
        return strstr(name, "%j") || error_set(err,
                                               "%s needs %%j, for the job's number, or each job of "
                                               "the batch would replace the last one's",
                                               output->option);
    int fd = output->kind <= DOCUMENT ? descriptor_named(name) : -1;
    char *path = fd >= 0 ? path_of_descriptor(getpid(), fd) : find_path(spec, name);
    bool ok = (fd >= 0 ? share_descriptor(fd) : make(output, path, is_batch || spec->number)) ||
              error_errno(err, "%s cannot write %s", output->option, name);
    param_set(output->setting, path, PARAM_COMMAND_LINE, NULL, NULL);
    free(path);
    return ok;
}

bool outputs_prepare(const struct job_spec *spec, struct error *err)
{
    for (size_t i = 0; i < ARRAY_LEN(outputs); i++) {
        const char *name = setting_text(outputs[i].setting);
        if (setting_flag("dry_run"))
            param_unset(outputs[i].setting);
        else if (name && !prepare(spec, &outputs[i], name, err))
            return false;
    }
    return true;
}
