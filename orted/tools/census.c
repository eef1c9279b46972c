#include "orted/tools/census.h"

#include <jansson.h>
#include <stdlib.h>

#include "opal/util/text.h"
#include "orted/job/settings.h"

/* JSON has no place for bytes that are not UTF-8. */
static json_t *json_of_text(const char *text)
{
    json_t *json = json_string(text);
    if (json)
        return json;
    char *plain = xstrdup(text);
    for (char *c = plain; *c; c++)
        if ((unsigned char)*c >= 0x80)
            *c = '?';
    json = json_string(plain);
    free(plain);
    return json;
}

static void print_json(json_t *json)
{
    json_dumpf(json, stdout, JSON_REAL_PRECISION(9));
    putchar('\n');
    json_decref(json);
}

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

void census_print_status(const struct msg_census *census, const char *name, pid_t pid, bool as_json)
{
    int queued = 0;
    for (size_t i = 0; i < census->job_count; i++)
        queued += census->jobs[i].is_queued;
    int running = (int)census->job_count - queued;
    if (as_json) {
        print_json(json_pack("{so si si si so}", "name", json_of_text(name), "pid", pid, "running",
                             running, "queued", queued, "nodes", json_of_nodes(census)));
        return;
    }
    printf("DVM %s (pid %d): %d running, %d queued\n", name, pid, running, queued);
    printf("%-24s %6s %6s  %s\n", "NODE", "SLOTS", "USED", "STATE");
    for (size_t i = 0; i < census->node_count; i++) {
        const struct census_node *node = &census->nodes[i];
        printf("%-24s %6u %6u  %s\n", node->name, node->slots, node->used,
               node->is_lost ? "lost" : "up");
    }
}

static const char *state_of(const struct census_job *job)
{
    return job->is_queued ? "queued" : "running";
}

static json_t *json_of_job(const struct census_job *job)
{
    json_t *command = json_array();
    for (size_t i = 0; i < job->command.count; i++)
        json_array_append_new(command, json_of_text(job->command.items[i]));
    return json_pack("{sI ss sI si sf so}", "id", (json_int_t)job->id, "state", state_of(job),
                     "ranks", (json_int_t)job->ranks, "submitter", job->submitter, "seconds",
                     job->seconds, "command", command);
}

static void print_job(const struct census_job *job)
{
    char line[200];
    char *command = strv_join(&job->command, " ");
    printf("%6u  %-7s %6u %9d %8.0f  %s\n", job->id, state_of(job), job->ranks, job->submitter,
           job->seconds, text_printable(line, sizeof line, command));
    free(command);
}

void census_print_jobs(const struct msg_census *census, bool as_json)
{
    if (as_json) {
        json_t *jobs = json_array();
        for (size_t i = 0; i < census->job_count; i++)
            json_array_append_new(jobs, json_of_job(&census->jobs[i]));
        print_json(json_pack("{so}", "jobs", jobs));
        return;
    }
    printf("%6s  %-7s %6s %9s %8s  %s\n", "JOB", "STATE", "RANKS", "SUBMITTER", "SECONDS",
           "COMMAND");
    for (size_t i = 0; i < census->job_count; i++)
        print_job(&census->jobs[i]);
}

void census_print_settings(bool as_json)
{
    json_t *all = json_object();
    for (const struct setting *setting = settings; setting->name; setting++) {
        char line[200];
        const char *value = setting_text(setting->name), *source = param_origin(setting->name);
        json_object_set_new(all, setting->name,
                            json_pack("{so ss}", "value", value ? json_of_text(value) : json_null(),
                                      "source", source));
        if (!as_json)
            printf("%-24s %-13s %s\n", setting->name, source,
                   text_printable(line, sizeof line, value ? value : "-"));
    }
    if (as_json)
        print_json(json_pack("{sO}", "settings", all));
    json_decref(all);
}
