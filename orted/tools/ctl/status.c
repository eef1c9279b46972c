/* ortectl status: a DVM's nodes, slots and queue. */
#include "opal/util/json.h"
#include "orted/job/settings.h"
#include "orted/odls/rendezvous.h"
#include "orted/tools/control.h"
#include "orted/tools/ctl/commands.h"
#include "orted/tools/ctl/table.h"

static const struct column columns[] = {
    {"NODE", "name", CELL_TEXT, 0},
    {"SLOTS", "slots", CELL_WHOLE, 0},
    {"USED", "used", CELL_WHOLE, 0},
    {"STATE", "state", CELL_TEXT, 0},
    {0},
};

static json_t *json_of_nodes(const struct msg_census *census)
{
    json_t *nodes = json_array();
    for (size_t i = 0; i < census->node_count; i++) {
        const struct census_node *node = &census->nodes[i];
        json_array_append_new(nodes,
                              json_pack("{so sI sI ss}", "name", json_of_text(node->name), "slots",
                                        (json_int_t)node->slots, "used", (json_int_t)node->used,
                                        "state", node->is_lost ? "lost" : "up"));
    }
    return nodes;
}

static void print_status(const struct msg_census *census, pid_t pid, bool as_json)
{
    int queued = 0;
    for (size_t i = 0; i < census->job_count; i++)
        queued += census->jobs[i].is_queued;
    int running = (int)census->job_count - queued;
    if (as_json) {
        json_print(stdout,
                   json_pack("{so si si si so}", "name", json_of_text(census->dvm), "pid", pid,
                             "running", running, "queued", queued, "nodes", json_of_nodes(census)));
        return;
    }
    printf("DVM %s (pid %d): %d running, %d queued\n", census->dvm, pid, running, queued);
    json_t *nodes = json_of_nodes(census);
    table_print(columns, nodes);
    json_decref(nodes);
}

bool command_status(const struct invocation *call, struct error *err)
{
    struct msg_census census = {0};
    int socket = rendezvous_connect(setting_text("dvm"), err);
    if (socket < 0 || !control_ask(socket, &(struct msg_ask){0}, &census, err))
        return false;
    print_status(&census, local_peer(socket), call->as_json);
    message_free(MSG_CENSUS, &census);
    return true;
}
