/* The allocation of a Grid Engine parallel environment: a file with lines of
 *
 *     HOST SLOTS QUEUE PROCESSORS
 *
 * in which a host appears once for each queue that gave it slots. */
#include <string.h>

#include "orted/ras.h"
#include "plugins/ras/variable.h"

static bool probe(void)
{
    return variable_get("PE_HOSTFILE") != NULL;
}

static bool read_line(void *hosts, char *line, struct error *err)
{
    char *rest;
    struct host host = {.name = strtok_r(line, " \t", &rest)};
    const char *slots = strtok_r(NULL, " \t", &rest);
    return host_parse_count("the second column", slots ? slots : "", &host.slots, err) &&
           hostlist_add(hosts, &host, err);
}

static bool read_allocation(struct hostlist *hosts, struct error *err)
{
    return variable_read_file("PE_HOSTFILE", read_line, hosts, err);
}

const struct ras_component ras_gridengine_component = {
    .base = {"gridengine", RAS_INTERFACE_VERSION, .priority = 30, .probe = probe},
    .read = read_allocation,
};
