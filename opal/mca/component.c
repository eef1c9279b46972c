#include "opal/mca/component.h"
#include "opal/util/files.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static struct strv plugin_folders;

void component_set_plugin_path(const char *path)
{
    strv_clear(&plugin_folders);
    strv_split(&plugin_folders, path, ":");
}

static char *find_plugin_file(const struct framework *framework, const char *name)
{
    for (size_t i = 0; i < plugin_folders.count && !strchr(name, '/'); i++) {
        char *path = xasprintf("%s/%s_%s.so", plugin_folders.items[i], framework->name, name);
        if (access(path, F_OK) == 0)
            return path;
        free(path);
    }
    return NULL;
}

/* A plugin stays loaded for good, since the core keeps pointers into it. */
static const struct component *load_plugin(const struct framework *framework, const char *name,
                                           const char *path, struct error *err)
{
    char *symbol = xasprintf("%s_%s_component", framework->name, name);
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    const struct component *component = library ? dlsym(library, symbol) : NULL;
    free(symbol);
    if (component && component->interface_version == framework->interface_version)
        return component;
    if (component)
        error_set(err, "the plugin %s was built for %s interface %u, but this is interface %u",
                  path, framework->name, component->interface_version,
                  framework->interface_version);
    else
        error_set(err, "cannot load a plugin: %s", dlerror());
    if (library)
        dlclose(library);
    return NULL;
}

static void describe_missing(const struct framework *framework, const char *name, struct error *err)
{
    struct strv names = {0};
    for (const struct component *const *each = framework->built_in; *each; each++)
        strv_add(&names, (*each)->name);
    char *known = strv_join(&names, ", ");
    char *folders = strv_join(&plugin_folders, ":");
    error_set(err,
              "there is no %s component \"%s\": it is neither built in (%s) nor a plugin in %s",
              framework->name, name, known, folders);
    free(folders);
    free(known);
    strv_clear(&names);
}

const struct component *component_find(const struct framework *framework, const char *name,
                                       struct error *err)
{
    for (const struct component *const *each = framework->built_in; *each; each++)
        if (strcmp((*each)->name, name) == 0)
            return *each;

    char *path = find_plugin_file(framework, name);
    if (!path) {
        describe_missing(framework, name, err);
        return NULL;
    }
    const struct component *component = load_plugin(framework, name, path, err);
    free(path);
    return component;
}

const struct component *component_select(const struct framework *framework, struct error *err)
{
    const char *wanted = param_get(framework->name, NULL);
    if (wanted)
        return component_find(framework, wanted, err);

    const struct component *best = NULL;
    for (const struct component *const *each = framework->built_in; *each; each++)
        if ((!best || (*each)->priority > best->priority) && (!(*each)->probe || (*each)->probe()))
            best = *each;
    if (!best)
        error_set(err, "no %s component can run here", framework->name);
    return best;
}

/* From the last to the first, so that a name's last mention is the one that would be used. */
void component_list(const struct framework *framework, component_list_fn *fn, void *arg)
{
    for (size_t i = plugin_folders.count; i-- > 0;) {
        char *pattern = xasprintf("%s_*.so", framework->name);
        struct strv files = {0};
        folder_list_matches(plugin_folders.items[i], pattern, &files);
        for (size_t at = 0; at < files.count; at++) {
            const char *stem = basename(files.items[at]) + strlen(framework->name) + 1;
            char *name = xstrndup(stem, strlen(stem) - strlen(".so"));
            fn(arg, name, files.items[at]);
            free(name);
        }
        strv_clear(&files);
        free(pattern);
    }
    for (const struct component *const *each = framework->built_in; *each; each++)
        fn(arg, (*each)->name, NULL);
}
