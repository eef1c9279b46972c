#include "orted/dvm/cluster.h"

#include <stdlib.h>
#include <string.h>

#include "opal/topo/topo.h"
#include "orted/dvm/survey.h"
#include "orted/job/settings.h"

static bool assume_topology(struct cluster *cluster, struct error *err)
{
    const char *text = setting_text("topology");
    if (!text)
        return true;
    cluster->assumed = topo_from_description(text, err);
    cluster->topologies = xcalloc(cluster->hosts.list.count, sizeof(hwloc_topology_t));
    for (size_t i = 0; i < cluster->hosts.list.count; i++)
        cluster->topologies[i] = cluster->assumed;
    return cluster->assumed != NULL;
}

bool cluster_find(struct cluster *cluster, const struct hostlist *listed, struct error *err)
{
    cluster->nodes_share_host = strcmp(param_get("plm", ""), "local") == 0;
    return hosts_find(&cluster->hosts, listed, err) && assume_topology(cluster, err);
}

bool cluster_learn_hardware(struct cluster *cluster, struct survey *survey, struct error *err)
{
    if (cluster->assumed)
        return true;
    const hwloc_topology_t *by_daemon = survey_topologies(survey, err);
    if (!by_daemon)
        return false;
    const struct hosts *hosts = &cluster->hosts;
    cluster->topologies = xcalloc(hosts->list.count, sizeof(hwloc_topology_t));
    for (size_t i = 0; i < hosts->list.count; i++)
        cluster->topologies[i] = by_daemon[hosts->daemon_of[i]];
    return true;
}

static uint32_t find_host(void *arg, const char *name)
{
    return hosts_index(arg, name);
}

struct site cluster_site(struct cluster *cluster)
{
    return (struct site){.hosts = &cluster->hosts.list,
                         .own = cluster->hosts.own,
                         .topologies = cluster->topologies,
                         .find_host = find_host,
                         .arg = &cluster->hosts};
}

void cluster_clear(struct cluster *cluster)
{
    free(cluster->topologies);
    if (cluster->assumed)
        hwloc_topology_destroy(cluster->assumed);
    hosts_clear(&cluster->hosts);
}
