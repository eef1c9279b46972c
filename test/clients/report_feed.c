/* Feeds the report plugin with events that no quick job could cause: days, or thousands of ranks.
 * Usage: report_feed PLUGIN, with the settings in the environment. Each line of stdin is an event:
 * its type, time, job, host and text, and then its own fields, all separated by tabs. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "orted/event.h"

static char *next_text(char **line)
{
    char *field = strsep(line, "\t\n");
    return field && *field ? field : NULL;
}

static double next_number(char **line)
{
    const char *field = next_text(line);
    return field ? strtod(field, NULL) : 0;
}

static void read_job_start(struct orted_event *event, char **line)
{
    event->job_start.size = (uint32_t)next_number(line);
    event->job_start.parent = (uint32_t)next_number(line);
    strv_split(&event->job_start.hosts, next_text(line), ",");
    strv_split(&event->job_start.command, next_text(line), " ");
}

static void read_rank_exit(struct orted_rank_exit *exit, char **line)
{
    exit->rank = (uint32_t)next_number(line);
    exit->pid = (pid_t)next_number(line);
    exit->status = (int32_t)next_number(line);
    exit->signal = exit->status > 128 ? exit->status - 128 : 0;
    exit->walltime = next_number(line);
    exit->cput = next_number(line);
    exit->max_rss = (uint64_t)next_number(line);
    exit->written_bytes = (uint64_t)next_number(line);
    exit->is_out_of_memory = next_number(line) != 0;
}

static void read_fields(struct orted_event *event, const char *type, char **line)
{
    if (strcmp(type, "job_start") == 0) {
        event->type = ORTED_JOB_START;
        read_job_start(event, line);
    } else if (strcmp(type, "rank_start") == 0) {
        event->type = ORTED_RANK_START;
        event->rank_start.rank = (uint32_t)next_number(line);
        event->rank_start.pid = (pid_t)next_number(line);
    } else if (strcmp(type, "sample") == 0) {
        event->type = ORTED_SAMPLE;
        event->sample.total.name.rank = (uint32_t)next_number(line);
        event->sample.total.cpu_seconds = next_number(line);
        event->sample.total.rss = (uint64_t)next_number(line);
    } else if (strcmp(type, "rank_exit") == 0) {
        event->type = ORTED_RANK_EXIT;
        read_rank_exit(&event->rank_exit, line);
    } else {
        event->type = ORTED_JOB_END;
        event->job_end.status = (int32_t)next_number(line);
        event->job_end.walltime = next_number(line);
    }
}

static bool feed(const struct event_component *plugin, void *sink, char *line, struct error *err)
{
    struct orted_event event;
    memset(&event, 0, sizeof event);
    const char *type = strsep(&line, "\t");
    event.time = next_number(&line);
    event.job = (uint32_t)next_number(&line);
    event.host = next_text(&line);
    event.text = next_text(&line);
    read_fields(&event, type, &line);
    bool is_taken = plugin->report(sink, &event, true, err);
    if (event.type == ORTED_JOB_START) {
        strv_clear(&event.job_start.hosts);
        strv_clear(&event.job_start.command);
    }
    return is_taken;
}

static const char *setting(const struct event_host *host, const char *name)
{
    return getenv(name);
}

int main(int argc, char **argv)
{
    void *library = dlopen(argv[1], RTLD_NOW);
    if (!library) {
        fprintf(stderr, "%s\n", dlerror());
        return 1;
    }
    const struct event_component *plugin = dlsym(library, "event_report_component");
    struct event_host host = {.setting = setting, .out_fd = -1, .err_fd = 2};
    struct error err;
    void *sink = plugin->create(&host, &err);
    char line[65536];
    bool is_well = sink != NULL;
    while (is_well && fgets(line, sizeof line, stdin))
        is_well = feed(plugin, sink, line, &err);
    if (is_well && plugin->destroy(sink, &err))
        return 0;
    fprintf(stderr, "%s\n", err.text);
    return 1;
}
