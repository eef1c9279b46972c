/* Simulated nodes: one real daemon for each named host, all on this machine. */
#include "orted/plm.h"

static void build_command(const struct host *hosts, size_t count, const struct strv *daemon,
                          struct strv *command)
{
    strv_add_all(command, daemon);
}

const struct plm_component plm_local_component = {
    .base = {.name = "local", .interface_version = PLM_INTERFACE_VERSION},
    .simulates_nodes = true,
    .build_command = build_command,
};
