#include "orted/tools/ctl/rank_rows.h"

const struct column rank_columns[] = {
    {"JOB", "job", CELL_WHOLE, 0},           {"SUBMITTER", "submitter", CELL_WHOLE, 6},
    {"RANK", "rank", CELL_WHOLE, 0},         {"HOST", "host", CELL_TEXT, 3},
    {"PID", "pid", CELL_WHOLE, 4},           {"S", "state", CELL_TEXT, 0},
    {"THR", "threads", CELL_WHOLE, 5},       {"ON", "last_cpu", CELL_WHOLE, 11},
    {"CPU%", "cpu_percent", CELL_TENTHS, 0}, {"", "cpu_share", CELL_BAR, 1},
    {"TIME", "cput", CELL_CLOCK, 0},         {"RSS", "rss", CELL_SIZE, 0},
    {"", "rss_share", CELL_BAR, 2},          {"PEAK", "max_rss", CELL_SIZE, 7},
    {"PSS", "pss", CELL_SIZE, 12},           {"VSIZE", "vsize", CELL_SIZE, 8},
    {"READ", "read_bytes", CELL_SIZE, 10},   {"WRITTEN", "written_bytes", CELL_SIZE, 9},
    {"COMMAND", "command", CELL_TEXT, 0},    {0},
};

static const char *text_of(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

/* Frees `command`. */
static void set_command(json_t *row, char *command)
{
    json_object_set_new(row, "command", json_string(command));
    free(command);
}

static json_t *row_of_rank(const json_t *job, json_t *rank, size_t place)
{
    json_t *row = json_copy(rank), *status = json_object_get(rank, "exit");
    json_object_set(row, "job", json_object_get(job, "id"));
    json_object_set(row, "submitter", json_object_get(job, "submitter"));
    json_object_set_new(row, "place", json_integer((json_int_t)place));
    if (json_is_integer(status))
        set_command(row, xasprintf("(ended with %lld)", json_integer_value(status)));
    return row;
}

json_t *rank_rows_create(const json_t *snapshot)
{
    json_t *rows = json_array(), *job, *rank;
    size_t i, j;
    json_array_foreach(json_object_get(snapshot, "jobs"), i, job)
    {
        json_array_foreach(json_object_get(job, "rank_list"), j, rank)
        {
            json_array_append_new(rows, row_of_rank(job, rank, json_array_size(rows)));
        }
    }
    return rows;
}

static void add_process(json_t *rows, json_t *process)
{
    json_t *row = json_copy(process), *thread;
    json_object_del(row, "rank");
    set_command(row, xasprintf("  %s", text_of(process, "command")));
    json_array_append_new(rows, row);
    size_t i;
    json_array_foreach(json_object_get(process, "thread_list"), i, thread)
    {
        row = json_copy(thread);
        json_object_set(row, "pid", json_object_get(thread, "tid"));
        set_command(row, xasprintf("    {%s}", text_of(thread, "name")));
        json_array_append_new(rows, row);
    }
}

json_t *rank_rows_expand(const json_t *ranks)
{
    json_t *rows = json_array(), *rank, *process;
    size_t i, j;
    json_array_foreach(ranks, i, rank)
    {
        json_array_append(rows, rank);
        json_array_foreach(json_object_get(rank, "processes"), j, process)
        {
            add_process(rows, process);
        }
    }
    return rows;
}
