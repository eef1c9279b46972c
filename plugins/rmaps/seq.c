/* One rank for each line of a host file, or each name of -H, in the order in which they stand.
 * A list of cores may follow the name on its line. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "opal/util/hostlist.h"
#include "opal/util/hostrange.h"
#include "opal/util/text.h"
#include "opal/util/textfile.h"
#include "orted/rmaps.h"

static bool add_hosts(struct rmaps_list *list, const char *names, const char *cpus,
                      struct error *err)
{
    if (*names == '+') {
        strv_add(&list->hosts, names);
        strv_add(&list->cpus, cpus);
        return true;
    }
    struct hostlist hosts = {0};
    bool ok = hostlist_parse(&hosts, names, err);
    for (size_t i = 0; i < hosts.count && ok; i++) {
        strv_add(&list->hosts, hosts.hosts[i].name);
        strv_add(&list->cpus, cpus);
    }
    hostlist_clear(&hosts);
    return ok;
}

static bool add_line(void *arg, char *line, struct error *err)
{
    if (text_starts_with(line, "//"))
        return true;
    const char *name = strsep(&line, " \t");
    const char *rest = line ? text_trim(line) : "";
    bool is_host_setting = strchr(rest, '=') && !isdigit((unsigned char)*rest);
    return add_hosts(arg, name, is_host_setting ? "" : rest, err);
}

static bool add_names(struct rmaps_list *list, const char *text, struct error *err)
{
    char *copy = xstrdup(text);
    bool ok = true;
    for (char *name = copy, *next; ok && name; name = next) {
        next = hostrange_cut_entry(name);
        ok = !*name || add_hosts(list, name, "", err);
    }
    free(copy);
    return ok;
}

static bool list_ranks(const char *file, struct rmaps_list *list, struct error *err)
{
    if (!file && param_get("host", NULL))
        return add_names(list, param_get("host", NULL), err);
    file = file ? file : param_get("hostfile", NULL);
    if (!file)
        return error_set(err, "--map-by seq needs --hostfile, -H or :file=FILE");
    return textfile_read(file, add_line, list, err);
}

const struct rmaps_component rmaps_seq_component = {
    .base = {.name = "seq", .interface_version = RMAPS_INTERFACE_VERSION},
    .list = list_ranks,
};
