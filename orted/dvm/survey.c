#include "orted/dvm/survey.h"

#include <stdlib.h>
#include <string.h>

#include "opal/event/loop.h"
#include "opal/topo/devices.h"
#include "opal/topo/topo.h"
#include "orted/dvm/root.h"

struct survey {
    struct daemon *daemon;
    struct idset heard; /* this daemon, and its children */
    struct msg_ready total;
    struct watch *own_turn;
    hwloc_topology_t *by_kind, *by_daemon;
};

static struct node_kind *find_kind(struct msg_ready *total, struct node_kind *kind)
{
    for (size_t i = 0; i < total->kind_count; i++)
        if (total->kinds[i].signature == kind->signature)
            return &total->kinds[i];
    total->kinds = xreallocarray(total->kinds, total->kind_count + 1, sizeof *total->kinds);
    total->kinds[total->kind_count] =
        (struct node_kind){.signature = kind->signature, .topology = kind->topology};
    kind->topology = NULL;
    return &total->kinds[total->kind_count++];
}

void survey_add(struct survey *survey, uint32_t child, struct msg_ready *ready)
{
    struct daemon *daemon = survey->daemon;
    if (!idset_add(&survey->heard, child))
        return;
    survey->total.devices |= ready->devices;
    for (size_t i = 0; i < ready->kind_count; i++) {
        struct node_kind *part = &ready->kinds[i];
        struct node_kind *kind = find_kind(&survey->total, part);
        size_t each = sizeof *kind->daemons;
        kind->daemons = xreallocarray(kind->daemons, kind->daemon_count + part->daemon_count, each);
        memcpy(kind->daemons + kind->daemon_count, part->daemons, part->daemon_count * each);
        kind->daemon_count += part->daemon_count;
    }
    if (survey->heard.count <= daemon->tree->children.count)
        return;
    if (daemon->root)
        root_on_ready(daemon->root);
    else
        tree_send_up(daemon->tree, MSG_READY, &survey->total);
}

static hwloc_topology_t own_topology(const struct daemon *daemon, struct error *err)
{
    return daemon->roster.survey == SURVEY_DEVICES ? topo_local_with_devices(err) : topo_local(err);
}

/* It runs from the loop, so the children start first. The root's topology need not travel. */
static void add_own_node(void *arg)
{
    struct survey *survey = arg;
    struct daemon *daemon = survey->daemon;
    uint32_t self = daemon->tree->self;
    if (daemon->is_stopping)
        return;
    struct node_kind kind = {.daemons = &self, .daemon_count = 1};
    struct msg_ready own = {.devices = devices_present(), .kinds = &kind};
    if (daemon->roster.survey != SURVEY_NOTHING && self != ROOT_DAEMON) {
        struct error err;
        hwloc_topology_t topology = own_topology(daemon, &err);
        if (!topology) {
            error_set(&err, "on %s, %s", daemon_name(daemon, self), err.text);
            daemon_report_lost(daemon, (struct msg_lost){.daemon = self, .text = err.text});
            return;
        }
        kind.signature = topo_signature(topology);
        kind.topology = topo_to_xml(topology);
        own.kind_count = 1;
    }
    survey_add(survey, self, &own);
    free(kind.topology);
}

uint32_t survey_devices(const struct survey *survey)
{
    return survey->total.devices;
}

const hwloc_topology_t *survey_topologies(struct survey *survey, struct error *err)
{
    size_t count = survey->daemon->roster.host_count;
    survey->by_kind = xcalloc(survey->total.kind_count, sizeof(hwloc_topology_t));
    survey->by_daemon = xcalloc(count, sizeof(hwloc_topology_t));
    if (!(survey->by_daemon[ROOT_DAEMON] = own_topology(survey->daemon, err)))
        return NULL;
    for (size_t i = 0; i < survey->total.kind_count; i++) {
        const struct node_kind *kind = &survey->total.kinds[i];
        if (!(survey->by_kind[i] = topo_from_xml(kind->topology, err)))
            return NULL;
        for (size_t k = 0; k < kind->daemon_count; k++)
            if (kind->daemons[k] < count)
                survey->by_daemon[kind->daemons[k]] = survey->by_kind[i];
    }
    return survey->by_daemon;
}

struct survey *survey_create(struct daemon *daemon)
{
    struct survey *survey = xmalloc(sizeof *survey);
    *survey = (struct survey){.daemon = daemon, .own_turn = watch_timer(add_own_node, survey)};
    watch_trigger(survey->own_turn);
    return survey;
}

void survey_destroy(struct survey *survey)
{
    if (!survey)
        return;
    for (size_t i = 0; survey->by_kind && i < survey->total.kind_count; i++)
        if (survey->by_kind[i])
            hwloc_topology_destroy(survey->by_kind[i]);
    free(survey->by_kind);
    free(survey->by_daemon);
    message_free(MSG_READY, &survey->total);
    idset_clear(&survey->heard);
    watch_destroy(survey->own_turn);
    free(survey);
}
