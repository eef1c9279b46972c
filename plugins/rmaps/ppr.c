/* A fixed number of processes per resource, such as 2 on each package. */
#include <sys/param.h>

#include "orted/rmaps.h"

static void share_out(const struct rmaps_request *request)
{
    uint32_t left = request->ranks;
    for (size_t i = 0; i < request->node_count; i++) {
        struct rmaps_node *node = &request->nodes[i];
        node->ranks = MIN(left, node->slots);
        left -= node->ranks;
    }
}

const struct rmaps_component rmaps_ppr_component = {
    .base = {.name = "ppr", .interface_version = RMAPS_INTERFACE_VERSION},
    .share_out = share_out,
};
