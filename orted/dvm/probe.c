#include "orted/dvm/probe.h"

#include "orted/dvm/node_job.h"

static void read_node(const struct daemon *daemon, struct dss_node_stats *node)
{
    const struct pstat_component *pstat = frameworks_pstat(false, NULL);
    if (pstat)
        pstat->read_node(node);
    node->host = xstrdup(daemon_name(daemon, daemon->tree->self));
    gettimeofday(&node->sample_time, NULL);
}

void probe_serve(struct daemon *daemon, const struct msg_probe *probe)
{
    struct bytebuf ranks = {0};
    node_jobs_read(daemon, probe, &ranks);
    struct msg_readings reply = {.request = probe->request,
                                 .ranks = (struct rank_reading *)ranks.data,
                                 .rank_count = ranks.size / sizeof *reply.ranks};
    if (probe->wants & PROBE_NODE)
        read_node(daemon, &reply.node);
    tree_send(daemon->tree, ROOT_DAEMON, MSG_READINGS, &reply);
    message_free(MSG_READINGS, &reply);
}
