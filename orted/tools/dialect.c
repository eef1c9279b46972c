#include "orted/tools/dialect.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "opal/util/files.h"
#include "orted/job/settings.h"

/* The real name of the folder's `mpiexec`; NULL if it has none, or an installation of ours. */
static char *other_mpiexec(const char *folder)
{
    char *path = path_join(folder, "mpiexec");
    char *target = access(path, X_OK) == 0 ? realpath(path, NULL) : NULL;
    char *name = target && strcmp(basename(target), "prun") != 0 ? xstrdup(basename(target)) : NULL;
    free(target);
    free(path);
    return name;
}

/* Both families install an `mpiexec`. A script was written for the one that ours hides. */
static enum dialect dialect_of_hidden_mpiexec(void)
{
    struct strv folders = {0};
    const char *path = getenv("PATH");
    strv_split(&folders, path ? path : "", ":");
    char *name = NULL;
    for (size_t i = 0; i < folders.count && !name; i++)
        name = other_mpiexec(folders.items[i]);
    enum dialect dialect = name && strstr(name, "hydra") ? DIALECT_HYDRA : DIALECT_MPIRUN;
    free(name);
    strv_clear(&folders);
    return dialect;
}

enum dialect dialect_choose(const char *name)
{
    enum dialect dialect = DIALECT_PRUN;
    const char *chosen = setting_text("dialect");
    if (!chosen && strcmp(name, "mpiexec") == 0)
        return dialect_of_hidden_mpiexec();
    dialect_parse(chosen ? chosen : name, &dialect);
    return dialect;
}
