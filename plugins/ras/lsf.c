/* An LSF allocation, which is given in three forms:
 *
 *     LSB_MCPU_HOSTS      "a 2 b 1"
 *     LSB_DJOB_HOSTFILE   a file on the job's first host, with one line for each slot
 *     LSB_HOSTS           "a a b"; not for large jobs */
#include <string.h>

#include "orted/ras.h"
#include "plugins/ras/variable.h"

static bool probe(void)
{
    return variable_get("LSB_MCPU_HOSTS") || variable_get("LSB_DJOB_HOSTFILE") ||
           variable_get("LSB_HOSTS");
}

static bool add_words(struct hostlist *hosts, char *text, bool with_counts, struct error *err)
{
    char *rest;
    for (char *name = strtok_r(text, " \t\n", &rest); name; name = strtok_r(NULL, " \t\n", &rest)) {
        struct host host = {.name = name, .slots = 1};
        const char *count = with_counts ? strtok_r(NULL, " \t\n", &rest) : "1";
        if (!host_parse_count("the count after a host", count ? count : "", &host.slots, err) ||
            !hostlist_add(hosts, &host, err))
            return false;
    }
    return hosts->count > 0 || error_set(err, "no host is named");
}

static bool read_variable(struct hostlist *hosts, const char *name, bool with_counts,
                          struct error *err)
{
    struct error cause;
    char *text = xstrdup(variable_get(name));
    bool ok = add_words(hosts, text, with_counts, &cause);
    free(text);
    hosts->origin = xstrdup(name);
    return ok || error_set(err, "%s: %s", name, cause.text);
}

static bool read_allocation(struct hostlist *hosts, struct error *err)
{
    if (variable_get("LSB_MCPU_HOSTS"))
        return read_variable(hosts, "LSB_MCPU_HOSTS", true, err);
    if (variable_get("LSB_DJOB_HOSTFILE"))
        return variable_read_file("LSB_DJOB_HOSTFILE", variable_add_slot, hosts, err);
    if (variable_get("LSB_HOSTS"))
        return read_variable(hosts, "LSB_HOSTS", false, err);
    return error_set(err, "LSB_MCPU_HOSTS is not set");
}

const struct ras_component ras_lsf_component = {
    .base = {"lsf", RAS_INTERFACE_VERSION, .priority = 40, .probe = probe},
    .read = read_allocation,
};
