/* ortectl segments: the shared memory that the user's jobs hold. */
#include "opal/util/json.h"
#include "orted/tools/ctl/commands.h"
#include "orted/tools/ctl/roots.h"
#include "orted/tools/ctl/snapshot.h"
#include "orted/tools/ctl/table.h"

static const struct column columns[] = {
    {"JOB", "job", CELL_WHOLE, 0},
    {"SUBMITTER", "submitter", CELL_WHOLE, 0},
    {"HOST", "host", CELL_TEXT, 0},
    {"KIND", "kind", CELL_TEXT, 0},
    {"SIZE", "size", CELL_SIZE, 0},
    {"USERS", "users", CELL_WHOLE, 0},
    {"PLACE", "place", CELL_TEXT, 0},
    {"NAME", "name", CELL_TEXT, 0},
    {0},
};

static void add_segment(json_t *all, const struct census_job *job, const char *host,
                        const struct segment_listing *segment)
{
    json_array_append_new(
        all, json_pack("{sI si so so so sI sI so sb}", "job", (json_int_t)job->id, "submitter",
                       job->submitter, "host", json_of_text(host), "kind",
                       json_of_text(segment->kind), "name", json_of_text(segment->name), "size",
                       (json_int_t)segment->size, "users", (json_int_t)segment->users, "numa_node",
                       segment->numa_node < 0 ? json_null() : json_integer(segment->numa_node),
                       "huge", segment->is_huge));
}

static json_t *describe_place(const json_t *segment)
{
    const json_t *node = json_object_get(segment, "numa_node");
    bool is_huge = json_is_true(json_object_get(segment, "huge"));
    if (json_is_null(node))
        return is_huge ? json_string("huge") : json_null();
    return json_sprintf("%snuma%lld", is_huge ? "huge," : "", json_integer_value(node));
}

static void print_table(json_t *all)
{
    for (size_t i = 0; i < json_array_size(all); i++)
        json_object_set_new(json_array_get(all, i), "place",
                            describe_place(json_array_get(all, i)));
    table_print(columns, all);
}

static void list_job(const struct msg_census *census, const struct census_job *job, json_t *all)
{
    for (const struct census_node *node = census->nodes; node < census->nodes + census->node_count;
         node++)
        for (size_t i = 0; i < node->segment_count; i++)
            if (node->segments[i].job == job->id)
                add_segment(all, job, node->name, &node->segments[i]);
}

bool command_segments(const struct invocation *call, struct error *err)
{
    struct roots roots;
    bool ok = roots_ask(&roots, call->pid, &(struct msg_ask){.probe.wants = PROBE_SEGMENTS}, err);
    json_t *snapshot = snapshot_create(&roots, PROBE_SEGMENTS);
    if (ok)
        snapshot_log_gaps(snapshot);
    json_decref(snapshot);
    json_t *all = json_array();
    for (const struct known_root *root = roots.each; ok && root; root = root->next)
        for (size_t i = 0; i < root->census.job_count; i++)
            list_job(&root->census, &root->census.jobs[i], all);
    if (ok && call->as_json)
        json_print(stdout, json_pack("{sO}", "segments", all));
    else if (ok)
        print_table(all);
    json_decref(all);
    roots_clear(&roots);
    return ok;
}
