/* A plugin, built against the installed headers: two hosts, named by the parameter ras_pair_stem.
 */
#include <orted/ras.h>
#include <stdlib.h>

static bool read_hosts(struct hostlist *hosts, struct error *err)
{
    char *names = xasprintf("%s[1-2]", param_get("ras_pair_stem", "pair"));
    bool ok = hostlist_parse(hosts, names, err);
    free(names);
    return ok;
}

const struct ras_component ras_pair_component = {
    .base = {.name = "pair", .interface_version = RAS_INTERFACE_VERSION},
    .read = read_hosts,
};
