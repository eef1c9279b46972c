#include "orted/dvm/inspector.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <utlist.h>

#include "opal/event/loop.h"
#include "opal/util/bytebuf.h"
#include "orted/dvm/sweep.h"
#include "orted/job/settings.h"

#define SECOND_LOOK_SECONDS 0.25

struct inspection {
    struct root *root;
    struct link *link;
    uint32_t from;
    struct msg_ask ask;
    struct sweep *sweep;
    struct watch *second_look; /* at nodes whose counters had never been read */
    bool needs_second_look;
    struct census_node *by_daemon;
    struct bytebuf readings; /* of struct rank_reading */
    struct inspection *prev, *next;
};

static bool is_asked_about(const struct inspection *inspection, const struct submission *submission)
{
    const struct job *job = root_job_placed(submission->job);
    const char *name = inspection->ask.job_name;
    return submission->size && (!name || (job && strcmp(job->plan.name, name) == 0));
}

static void destroy(struct inspection *inspection)
{
    struct root *root = inspection->root;
    struct rank_reading *readings = (struct rank_reading *)inspection->readings.data;
    DL_DELETE(root->inspections, inspection);
    sweep_destroy(inspection->sweep);
    watch_destroy(inspection->second_look);
    for (size_t i = 0; i < root->daemon->roster.host_count; i++)
        dss_free_record(&census_node_record, &inspection->by_daemon[i]);
    for (size_t i = 0; i < inspection->readings.size / sizeof *readings; i++)
        dss_free_record(&rank_reading_record, &readings[i]);
    free(readings);
    free(inspection->by_daemon);
    message_free(MSG_ASK, &inspection->ask);
    free(inspection);
}

/* A host that got no daemon has the root's number. */
static bool is_wanted_host(const struct inspection *inspection, uint32_t index)
{
    const struct hosts *hosts = &inspection->root->cluster.hosts;
    const char *wanted = inspection->ask.host;
    return (hosts->daemon_of[index] != ROOT_DAEMON || index == hosts->own) &&
           (!wanted || strcasecmp(wanted, hosts->list.hosts[index].name) == 0);
}

static void list_nodes(const struct inspection *inspection, struct msg_census *census)
{
    const struct root *root = inspection->root;
    const struct hosts *hosts = &root->cluster.hosts;
    census->nodes = xcalloc(hosts->list.count, sizeof *census->nodes);
    for (uint32_t i = 0; i < hosts->list.count; i++) {
        if (!is_wanted_host(inspection, i))
            continue;
        struct census_node *node = &census->nodes[census->node_count++];
        *node = inspection->by_daemon[hosts->daemon_of[i]];
        node->name = hosts->list.hosts[i].name;
        node->slots = hosts->list.hosts[i].slots;
        node->used = root->is_dvm ? root->queue.ledger.loads[i].ranks : 0;
        node->is_lost = daemon_is_lost(root->daemon, hosts->daemon_of[i]);
    }
}

static struct census_job describe_job(const struct submission *submission)
{
    const struct job *job = root_job_placed(submission->job);
    return (struct census_job){.id = submission->id,
                               .ranks = submission->size,
                               .submitter = submission->submitter,
                               .is_queued = submission->is_queued,
                               .seconds = loop_now() - submission->since,
                               .command = submission->command,
                               .name = job ? job->plan.name : NULL};
}

/* Both the jobs and the sorted readings are in the order of ids. */
static void list_jobs(const struct inspection *inspection, struct msg_census *census)
{
    struct rank_reading *readings = (struct rank_reading *)inspection->readings.data;
    size_t count = inspection->readings.size / sizeof *readings, at = 0;
    struct bytebuf jobs = {0};
    if (readings)
        qsort(readings, count, sizeof *readings, rank_reading_compare);
    for (const struct submission *each = inspection->root->queue.jobs; each; each = each->next) {
        struct census_job job = describe_job(each);
        for (; readings && at < count && readings[at].total.name.job <= job.id; at++)
            if (readings[at].total.name.job == job.id && job.reading_count++ == 0)
                job.readings = &readings[at];
        if (is_asked_about(inspection, each))
            bytebuf_add(&jobs, &job, sizeof job);
    }
    census->jobs = (struct census_job *)jobs.data;
    census->job_count = jobs.size / sizeof *census->jobs;
}

static watch_fn look;

static void on_done(void *arg)
{
    struct inspection *inspection = arg;
    const struct root *root = inspection->root;
    if (inspection->needs_second_look && !inspection->second_look) {
        inspection->second_look = watch_timer(look, inspection);
        watch_after(inspection->second_look, SECOND_LOOK_SECONDS);
        return;
    }
    struct msg_census census = {.interval = monitor_interval(&root->monitor),
                                .request = inspection->ask.probe.request,
                                .dvm = root->is_dvm ? (char *)root->name : NULL};
    list_nodes(inspection, &census);
    list_jobs(inspection, &census);
    if (inspection->link)
        message_send(inspection->link, MSG_CENSUS, &census);
    else
        tree_send(root->daemon->tree, inspection->from, MSG_CENSUS, &census);
    free(census.nodes);
    free(census.jobs);
    destroy(inspection);
}

static void note_counters(struct inspection *inspection, uint32_t daemon,
                          struct dss_node_stats *stats)
{
    struct tally *tally = monitor_note(&inspection->root->monitor, daemon, stats);
    struct orted_node_sample *sample = &inspection->by_daemon[daemon].sample;
    inspection->needs_second_look |= tally->sample.interval == 0;
    if (inspection->ask.clears_counters)
        tally_restart(tally);
    dss_free_record(&node_sample_record, sample);
    dss_copy_record(&node_sample_record, sample, &tally->sample);
}

static void on_readings(void *arg, uint32_t daemon, struct msg_readings *readings)
{
    struct inspection *inspection = arg;
    struct census_node *node = &inspection->by_daemon[daemon];
    if (inspection->ask.probe.wants & PROBE_NODE)
        note_counters(inspection, daemon, &readings->node);
    if (node->has_answered)
        return;
    node->has_answered = true;
    node->is_silent = false;
    node->segments = readings->segments;
    node->segment_count = readings->segment_count;
    node->answers = readings->answers;
    node->answer_count = readings->answer_count;
    bytebuf_add(&inspection->readings, readings->ranks,
                readings->rank_count * sizeof *readings->ranks);
    free(readings->ranks);
    *readings = (struct msg_readings){.node = readings->node};
}

static void choose_daemons(const struct inspection *inspection, struct msg_probe *probe,
                           struct idset *daemons)
{
    const struct root *root = inspection->root;
    const struct hosts *hosts = &root->cluster.hosts;
    probe->job = 0;
    for (const struct submission *each = root->queue.jobs; each; each = each->next) {
        const struct job *job = root_job_placed(each->job);
        if (!job || !(probe->wants & PROBE_RANKS) || !is_asked_about(inspection, each))
            continue;
        sweep_add_job(daemons, job);
        probe->job = inspection->ask.job_name ? each->id : 0;
    }
    for (uint32_t i = 0; i < hosts->list.count; i++)
        if ((probe->wants & (PROBE_NODE | PROBE_SEGMENTS) || probe->queries.count) &&
            is_wanted_host(inspection, i))
            idset_add(daemons, hosts->daemon_of[i]);
}

static void look(void *arg)
{
    static const struct sweep_handlers handlers = {on_readings, on_done};
    struct inspection *inspection = arg;
    struct msg_probe probe = inspection->ask.probe;
    struct idset daemons = {0};
    choose_daemons(inspection, &probe, &daemons);
    IDSET_FOREACH (&daemons, daemon) {
        inspection->by_daemon[daemon].is_silent = !inspection->by_daemon[daemon].has_answered;
    }
    sweep_destroy(inspection->sweep);
    inspection->sweep =
        sweep_start(inspection->root->daemon, &daemons, &probe, &handlers, inspection);
}

void inspector_serve(struct root *root, struct link *link, uint32_t from, const struct msg_ask *ask)
{
    struct inspection *inspection = xmalloc(sizeof *inspection);
    *inspection = (struct inspection){
        .root = root,
        .link = link,
        .from = from,
        .by_daemon = xcalloc(root->daemon->roster.host_count, sizeof *inspection->by_daemon)};
    dss_copy_record(&msg_ask_record, &inspection->ask, ask);
    DL_APPEND(root->inspections, inspection);
    if (link)
        link_keep_alive(link, ASK_PATIENCE, false);
    if (ask->sets_interval && (!ask->host || hostlist_find(&root->cluster.hosts.list, ask->host)))
        root->monitor.chosen_interval = ask->interval;
    monitor_review(&root->monitor);
    look(inspection);
}

void inspector_cancel(struct root *root, const struct link *link)
{
    for (struct inspection *each = root->inspections, *next; each; each = next) {
        next = each->next;
        if (!link || each->link == link)
            destroy(each);
    }
}
