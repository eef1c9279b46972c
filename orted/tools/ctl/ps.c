/* ortectl ps: the user's jobs and their ranks. */
#include "opal/util/json.h"
#include "opal/util/text.h"
#include "orted/tools/ctl/commands.h"
#include "orted/tools/ctl/roots.h"

static const char *state_of(const struct census_job *job)
{
    return job->is_queued ? "queued" : "running";
}

static json_t *json_of_job(const struct census_job *job, const char *dvm)
{
    json_t *ranks = json_array();
    for (size_t i = 0; i < job->reading_count; i++) {
        const struct rank_reading *rank = &job->readings[i];
        json_array_append_new(ranks,
                              json_pack("{sI so si}", "rank", (json_int_t)rank->total.name.rank,
                                        "host", json_of_text(rank->host), "pid", rank->total.pid));
    }
    return json_pack("{sI so ss sI si sf so so}", "id", (json_int_t)job->id, "dvm",
                     json_of_text(dvm), "state", state_of(job), "ranks", (json_int_t)job->ranks,
                     "submitter", job->submitter, "seconds", job->seconds, "command",
                     json_of_texts(job->command.items, job->command.count), "rank_list", ranks);
}

static void print_job(const struct census_job *job)
{
    char line[200];
    char *command = strv_join(&job->command, " ");
    printf("%6u  %-7s %6u %9d %8.0f  %s\n", job->id, state_of(job), job->ranks, job->submitter,
           job->seconds, text_printable(line, sizeof line, command));
    free(command);
    for (size_t i = 0; i < job->reading_count; i++)
        printf("%8srank %u: pid %d on %s\n", "", job->readings[i].total.name.rank,
               job->readings[i].total.pid, job->readings[i].host);
}

static void print_jobs(const struct roots *roots, bool as_json)
{
    json_t *jobs = json_array();
    if (!as_json)
        printf("%6s  %-7s %6s %9s %8s  %s\n", "JOB", "STATE", "RANKS", "SUBMITTER", "SECONDS",
               "COMMAND");
    for (size_t root = 0; root < roots->paths.count; root++) {
        const struct msg_census *census = &roots->censuses[root];
        for (size_t i = 0; i < census->job_count; i++) {
            if (as_json)
                json_array_append_new(jobs, json_of_job(&census->jobs[i], census->dvm));
            else
                print_job(&census->jobs[i]);
        }
    }
    if (as_json)
        json_print(stdout, json_pack("{sO}", "jobs", jobs));
    json_decref(jobs);
}

bool command_ps(const struct invocation *call, struct error *err)
{
    struct roots roots;
    bool ok = roots_ask(&roots, call->pid, &(struct msg_ask){.probe.wants = PROBE_RANKS}, err);
    if (ok)
        print_jobs(&roots, call->as_json);
    roots_clear(&roots);
    return ok;
}
