/* ortectl segments: the shared memory that the user's jobs hold. */
#include "opal/util/json.h"
#include "opal/util/size.h"
#include "opal/util/text.h"
#include "orted/tools/ctl/commands.h"
#include "orted/tools/ctl/roots.h"
#include "orted/tools/ctl/snapshot.h"

#define ROW "%6s %9s  %-16s %-8s %10s %5s  %-12s %s\n"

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

static void print_segment(const struct census_job *job, const char *host,
                          const struct segment_listing *segment)
{
    char place[32] = "-", name[1100];
    if (segment->numa_node >= 0 || segment->is_huge)
        snprintf(place, sizeof place, segment->numa_node >= 0 ? "%snuma%d" : "%s",
                 !segment->is_huge         ? ""
                 : segment->numa_node >= 0 ? "huge,"
                                           : "huge",
                 segment->numa_node);
    printf("%6u %9d  %-16s %-8s %10s %5u  %-12s %s\n", job->id, job->submitter, host, segment->kind,
           size_describe((double)segment->size).text, segment->users, place,
           text_printable(name, sizeof name, segment->name));
}

/* `all` is NULL for a table. */
static void list_job(const struct msg_census *census, const struct census_job *job, json_t *all)
{
    for (const struct census_node *node = census->nodes; node < census->nodes + census->node_count;
         node++) {
        for (size_t i = 0; i < node->segment_count; i++) {
            if (node->segments[i].job == job->id && all)
                add_segment(all, job, node->name, &node->segments[i]);
            else if (node->segments[i].job == job->id)
                print_segment(job, node->name, &node->segments[i]);
        }
    }
}

bool command_segments(const struct invocation *call, struct error *err)
{
    struct roots roots;
    bool ok = roots_ask(&roots, call->pid, &(struct msg_ask){.probe.wants = PROBE_SEGMENTS}, err);
    json_t *snapshot = snapshot_create(&roots, PROBE_SEGMENTS);
    if (ok)
        snapshot_log_gaps(snapshot);
    json_decref(snapshot);
    json_t *all = ok && call->as_json ? json_array() : NULL;
    if (ok && !all)
        printf(ROW, "JOB", "SUBMITTER", "HOST", "KIND", "SIZE", "USERS", "PLACE", "NAME");
    for (const struct known_root *root = roots.each; ok && root; root = root->next)
        for (size_t i = 0; i < root->census.job_count; i++)
            list_job(&root->census, &root->census.jobs[i], all);
    if (all)
        json_print(stdout, json_pack("{so}", "segments", all));
    roots_clear(&roots);
    return ok;
}
