/* An allocation of PBS Professional, OpenPBS or Torque: a file with one line for each rank. */
#include "opal/util/text.h"
#include "orted/ras.h"
#include "plugins/ras/variable.h"

static bool probe(void)
{
    return variable_get("PBS_NODEFILE") != NULL;
}

/* NCPUS describes the job's first chunk only, and other software sets the name too. A host with
 * several lines is left alone, because there NCPUS may count the CPUs of all its ranks. */
static void apply_ncpus(struct hostlist *hosts)
{
    uint32_t cpus;
    const char *text = variable_get("NCPUS");
    if (!text || !text_to_number(text, 1, HOSTLIST_MAX_SLOTS, &cpus))
        return;
    for (size_t i = 0; i < hosts->count; i++)
        if (hosts->hosts[i].slots > 1)
            return;
    for (size_t i = 0; i < hosts->count; i++)
        hosts->hosts[i].cpus_per_slot = cpus;
}

static bool read_allocation(struct hostlist *hosts, struct error *err)
{
    if (!variable_read_file("PBS_NODEFILE", variable_add_slot, hosts, err))
        return false;
    apply_ncpus(hosts);
    return true;
}

const struct ras_component ras_pbs_component = {
    .base = {"pbs", RAS_INTERFACE_VERSION, .priority = 50, .probe = probe},
    .read = read_allocation,
};
