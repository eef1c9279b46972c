#include "orted/dvm/probe.h"

#include <stdlib.h>

#include "orted/dvm/node_jobs.h"
#include "orted/pmi/host.h"
#include "orted/sensor/query_batch.h"
#include "orted/sensor/stacks.h"

#define QUERY_PATIENCE 2.0 /* less than the root's with us */

/* Fences, stacks and the answers to queries are known only later. */
struct unfinished {
    struct daemon *daemon;
    struct msg_readings reply;
    size_t parts_due;
};

static void on_part_done(void *arg)
{
    struct unfinished *answer = arg;
    if (--answer->parts_due > 0)
        return;
    if (!answer->daemon->is_stopping)
        tree_send(answer->daemon->tree, ROOT_DAEMON, MSG_READINGS, &answer->reply);
    message_free(MSG_READINGS, &answer->reply);
    free(answer);
}

static void on_fencing(void *arg, uint32_t job, const struct idset *waiting)
{
    struct unfinished *answer = arg;
    for (size_t i = 0; i < answer->reply.rank_count; i++) {
        struct rank_reading *rank = &answer->reply.ranks[i];
        rank->is_in_fence |=
            rank->total.name.job == job && idset_has(waiting, rank->total.name.rank);
    }
    on_part_done(answer);
}

static void on_answers(void *arg, struct query_answer *answers, size_t count)
{
    struct unfinished *answer = arg;
    answer->reply.answers = answers;
    answer->reply.answer_count = count;
    on_part_done(answer);
}

/* Takes over what `reply` owns. */
static void finish_and_send(struct daemon *daemon, const struct msg_probe *probe,
                            const struct msg_readings *reply)
{
    struct unfinished *answer = xmalloc(sizeof *answer);
    *answer = (struct unfinished){daemon, *reply, 1};
    if (probe->wants & PROBE_FENCES)
        answer->parts_due += host_list_fencing(probe->job, on_fencing, answer);
    if (probe->queries.count > 0) {
        answer->parts_due++;
        query_batch_start(&probe->queries,
                          query_factors_of(daemon_name(daemon, daemon->tree->self)), QUERY_PATIENCE,
                          on_answers, answer);
    }
    if (probe->wants & PROBE_STACKS) {
        answer->parts_due++;
        stacks_take(reply->ranks, reply->rank_count, on_part_done, answer);
    }
    on_part_done(answer);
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
    struct bytebuf ranks = {0};
    if (probe->wants & PROBE_RANKS)
        node_jobs_read(daemon, probe, &ranks);
    struct msg_readings reply = {.request = probe->request,
                                 .ranks = (struct rank_reading *)ranks.data,
                                 .rank_count = ranks.size / sizeof *reply.ranks};
    if (probe->wants & PROBE_NODE)
        read_node(daemon, &reply.node);
    struct bytebuf segments = {0};
    if (probe->wants & PROBE_SEGMENTS)
        node_jobs_list_segments(daemon, &segments);
    reply.segments = (struct segment_listing *)segments.data;
    reply.segment_count = segments.size / sizeof *reply.segments;
    finish_and_send(daemon, probe, &reply);
}
