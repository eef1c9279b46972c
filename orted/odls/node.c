#include "orted/odls/node.h"

#include <stdlib.h>

#include "opal/topo/topo.h"
#include "opal/util/files.h"

static bool is_oversubscribed(const struct job *job)
{
    uint32_t ranks = job->plan.nodes_share_host ? job->size : job->local_count;
    if (ranks <= 1 || ranks > topo_allowed_cpus())
        return ranks > 1;
    hwloc_topology_t topology = topo_local(NULL);
    return topology && ranks > topo_cores(topology);
}

void node_facts_init(struct node_facts *node, const struct job *job, const char *daemon_folder)
{
    *node = (struct node_facts){.folder = xasprintf("%s/%u", daemon_folder, job->plan.id),
                                .is_oversubscribed = is_oversubscribed(job)};
}

void node_facts_clear(struct node_facts *node)
{
    strv_clear(&node->server_env);
    free(node->topology_file);
    free(node->folder);
}

const char *node_topology_file(struct node_facts *node)
{
    if (node->topology_file)
        return node->topology_file;
    char *path = path_join(node->folder, "topology.xml");
    hwloc_topology_t topology = topo_whole(NULL);
    if (topology && folder_make(node->folder, 0700) &&
        hwloc_topology_export_xml(topology, path, 0) == 0)
        node->topology_file = path;
    else
        free(path);
    return node->topology_file;
}
