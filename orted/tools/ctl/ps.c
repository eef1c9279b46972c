/* ortectl ps: the user's jobs and their ranks. */
#include "orted/tools/ctl/commands.h"
#include "orted/tools/ctl/rank_rows.h"
#include "orted/tools/ctl/snapshot.h"

static const struct column job_columns[] = {
    {"JOB", "id", CELL_WHOLE, 0},          {"STATE", "state", CELL_TEXT, 0},
    {"RANKS", "ranks", CELL_WHOLE, 0},     {"SUBMITTER", "submitter", CELL_WHOLE, 0},
    {"SECONDS", "seconds", CELL_WHOLE, 0}, {"DVM", "dvm", CELL_TEXT, 1},
    {"COMMAND", "command", CELL_TEXT, 0},  {0},
};

static void join_command(json_t *job)
{
    struct strv words = {0};
    size_t i;
    const json_t *word;
    json_array_foreach(json_object_get(job, "command"), i, word)
    {
        strv_add(&words, json_string_value(word));
    }
    char *line = strv_join(&words, " ");
    json_object_set_new(job, "command", json_string(line));
    free(line);
    strv_clear(&words);
}

static void print_tables(json_t *snapshot)
{
    json_t *jobs = json_object_get(snapshot, "jobs"), *ranks = rank_rows_create(snapshot);
    for (size_t i = 0; i < json_array_size(jobs); i++)
        join_command(json_array_get(jobs, i));
    table_print(job_columns, jobs);
    json_t *rows = rank_rows_expand(ranks);
    if (json_array_size(rows) > 0) {
        putchar('\n');
        table_print(rank_columns, rows);
    }
    json_decref(rows);
    json_decref(ranks);
}

static void show(json_t *snapshot, bool as_json)
{
    snapshot_log_gaps(snapshot);
    if (as_json)
        json_print(stdout, json_incref(snapshot));
    else
        print_tables(snapshot);
    json_decref(snapshot);
}

bool command_ps(const struct invocation *call, struct error *err)
{
    uint32_t wants = PROBE_RANKS | PROBE_USE | PROBE_PSS;
    if (call->as_json || call->shows_threads)
        wants |= PROBE_PROCESSES;
    struct roots roots;
    bool ok = roots_ask(&roots, call->pid, &(struct msg_ask){.probe.wants = wants}, err);
    if (ok)
        show(snapshot_create(&roots, wants), call->as_json);
    roots_clear(&roots);
    return ok;
}
