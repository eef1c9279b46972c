/* This host alone, when nothing else names any. */
#include <limits.h>
#include <unistd.h>

#include "orted/ras.h"

static bool read_hosts(struct hostlist *hosts, struct error *err)
{
    char name[HOST_NAME_MAX + 1] = "";
    gethostname(name, sizeof name - 1);
    hosts->origin = xstrdup("this host");
    /* A container's name can be anything. */
    return hostlist_add(hosts, &(struct host){.name = name}, NULL) ||
           hostlist_add(hosts, &(struct host){.name = "localhost"}, err);
}

const struct ras_component ras_localhost_component = {
    .base = {.name = "localhost", .interface_version = RAS_INTERFACE_VERSION},
    .read = read_hosts,
};
