/* The component registry. A framework is a question, and a component one way to answer it.
 *
 * A component is one struct that starts with `struct component` and goes on with its framework's
 * functions. It is linked in, or it is the symbol `<framework>_<name>_component` in the file
 * `<framework>_<name>.so` on the plugin path. A file is opened only when it is needed. */
#ifndef OPAL_MCA_COMPONENT_H
#define OPAL_MCA_COMPONENT_H

#include "opal/mca/param.h"
#include "opal/util/error.h"

struct component {
    const char *name;
    unsigned interface_version; /* the framework's version that it was compiled against */
    int priority;               /* among those that can run here, the highest is chosen */
    bool (*probe)(void);        /* can it run here? NULL: always */
};

struct framework {
    const char *name;
    unsigned interface_version;
    const struct component *const *built_in; /* ends with NULL */
};

/* `path` is a list of folders, separated by ':'. */
void component_set_plugin_path(const char *path);

/* The component of that name: the built-in one, or else a plugin. */
const struct component *component_find(const struct framework *framework, const char *name,
                                       struct error *err);

/* The component that the parameter of the framework's name asks for. Without that parameter,
 * the built-in one of highest priority whose probe succeeds. */
const struct component *component_select(const struct framework *framework, struct error *err);

/* Calls `fn` for each that is built in, with a NULL `file`, and for each plugin, without loading
 * it. */
typedef void component_list_fn(void *arg, const char *name, const char *file);
void component_list(const struct framework *framework, component_list_fn *fn, void *arg);

#endif
