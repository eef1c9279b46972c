/* The environment variables in which schedulers describe an allocation. */
#ifndef PLUGINS_RAS_VARIABLE_H
#define PLUGINS_RAS_VARIABLE_H

#include <stdlib.h>

#include "opal/util/hostlist.h"
#include "opal/util/textfile.h"

/* NULL if it is not set, or empty. */
static inline const char *variable_get(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

/* Reads the file that a variable names. `on_line` gets `hosts` as its argument. */
static inline bool variable_read_file(const char *name, textfile_line_fn *on_line,
                                      struct hostlist *hosts, struct error *err)
{
    struct error cause;
    const char *path = variable_get(name);
    if (!path)
        return error_set(err, "%s is not set", name);
    hosts->origin = xasprintf("%s (%s)", name, path);
    if (!textfile_read(path, on_line, hosts, &cause))
        return error_set(err, "%s: %s", name, cause.text);
    return hosts->count > 0 || error_set(err, "%s names no host", hosts->origin);
}

/* The `on_line` for a file that has a host's name on one line for each of its slots. */
static inline bool variable_add_slot(void *hosts, char *name, struct error *err)
{
    return hostlist_add(hosts, &(struct host){.name = name, .slots = 1}, err);
}

#endif
