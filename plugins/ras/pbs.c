/* An allocation of PBS Professional, OpenPBS or Torque: a file with one line for each rank. */
#include "orted/ras.h"
#include "plugins/ras/variable.h"

static bool probe(void)
{
    return variable_get("PBS_NODEFILE") != NULL;
}

static bool read_allocation(struct hostlist *hosts, struct error *err)
{
    return variable_read_file("PBS_NODEFILE", variable_add_slot, hosts, err);
}

const struct ras_component ras_pbs_component = {
    .base = {"pbs", RAS_INTERFACE_VERSION, .priority = 50, .probe = probe},
    .read = read_allocation,
};
