#include "orted/dvm/probe.h"

#include <stdlib.h>

#include "orted/dvm/node_job.h"
#include "orted/sensor/query_batch.h"

#define QUERY_PATIENCE 2.0 /* less than the root's with us */

struct inquiry {
    struct daemon *daemon;
    uint32_t request;
};

static void on_answers(void *arg, struct query_answer *answers, size_t count)
{
    struct inquiry *inquiry = arg;
    struct msg_readings reply = {
        .request = inquiry->request, .answers = answers, .answer_count = count};
    tree_send(inquiry->daemon->tree, ROOT_DAEMON, MSG_READINGS, &reply);
    message_free(MSG_READINGS, &reply);
    free(inquiry);
}

static void answer_queries(struct daemon *daemon, const struct msg_probe *probe)
{
    struct inquiry inquiry = {daemon, probe->request};
    query_batch_start(&probe->queries, query_factors_of(daemon_name(daemon, daemon->roster.daemon)),
                      QUERY_PATIENCE, on_answers, xmemdup(&inquiry, sizeof inquiry));
}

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
    if (probe->queries.count > 0) {
        answer_queries(daemon, probe);
        return;
    }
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
