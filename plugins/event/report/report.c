/* The sink behind --report, --report-json and --report-html: it collects, and writes at the end. */
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "opal/util/files.h"
#include "opal/util/text.h"
#include "plugins/event/report/formats.h"

struct sink {
    const struct event_host *host;
    struct record record;
};

/* In one write, so that nothing comes between its lines. Sets errno on failure. */
static bool write_whole(int fd, format_fn *print, const struct record *record)
{
    char *text;
    size_t size;
    FILE *out = must_have(open_memstream(&text, &size));
    print(out, record);
    bool is_written = fclose(out) == 0 && fd_write_all(fd, text, size);
    free(text);
    return is_written;
}

/* The path may lead to a descriptor of prun's, such as its stdout, so the file is only added to. */
static bool write_file(const struct sink *sink, const char *setting, format_fn *print,
                       struct error *err)
{
    const char *path = sink->host->setting(sink->host, setting);
    if (!path || !*path)
        return true;
    int fd = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC | O_NOCTTY, 0666);
    bool is_written = fd >= 0 && write_whole(fd, print, &sink->record);
    if (fd >= 0 && close(fd) != 0)
        is_written = false;
    return is_written || error_errno(err, "cannot write %s", path);
}

/* With nobody to read stderr, there is nobody to tell of a failure either. */
static void write_table(const struct sink *sink)
{
    const char *setting = sink->host->setting(sink->host, "report");
    bool is_wanted;
    if (setting && text_to_bool(setting, &is_wanted) && is_wanted)
        write_whole(sink->host->err_fd, table_print, &sink->record);
}

static void *create(const struct event_host *host, struct error *err)
{
    if (host->serves_all_jobs) {
        error_set(err,
                  "a report is of one job; give prun --report, --report-json or --report-html");
        return NULL;
    }
    struct sink *sink = xcalloc(1, sizeof *sink);
    sink->host = host;
    return sink;
}

static bool report(void *state, const struct orted_event *event, bool is_last, struct error *err)
{
    struct sink *sink = state;
    record_add(&sink->record, event);
    return true;
}

static bool destroy(void *state, struct error *err)
{
    struct sink *sink = state;
    bool is_written = true;
    if (sink->record.jobs) {
        write_table(sink);
        is_written &= write_file(sink, "report_json", document_print, err);
        is_written &= write_file(sink, "report_html", page_print, err);
    }
    record_clear(&sink->record);
    free(sink);
    return is_written;
}

const struct event_component event_report_component = {
    .base = {.name = "report", .interface_version = EVENT_INTERFACE_VERSION},
    .wants = EVENT_WANTS_SAMPLES,
    .create = create,
    .report = report,
    .destroy = destroy,
};
