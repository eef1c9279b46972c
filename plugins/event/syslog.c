/* Sends each event but samples to the system log, as its name and FIELD=JSON pairs.
 * It has its own socket, since syslog(3) hides failures and shares its lock with libpmix. */
#include <sys/socket.h>
#include <sys/un.h>
#include <syslog.h>
#include <unistd.h>

#include "opal/util/files.h"
#include "opal/util/text.h"
#include "plugins/event/fields.h"

/* A long command or host list must leave room for the other fields. */
#define MAX_VALUE 700

static const struct sockaddr_un address = {.sun_family = AF_UNIX, .sun_path = "/dev/log"};

static bool destroy(void *sink, struct error *err)
{
    (void)err;
    fd_close(sink);
    free(sink);
    return true;
}

static void *create(const struct event_host *host, struct error *err)
{
    (void)host;
    int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (fd >= 0 && connect(fd, (const struct sockaddr *)&address, sizeof address) == 0)
        return xmemdup(&fd, sizeof fd);
    error_errno(err, "cannot reach %s", address.sun_path);
    fd_close(&fd);
    return NULL;
}

static int priority_of(const struct orted_event *event)
{
    switch (event->type) {
    case ORTED_NODE_LOST:
        return LOG_ERR;
    case ORTED_LIMIT_EXCEEDED:
    case ORTED_EVENTS_DROPPED:
        return LOG_WARNING;
    case ORTED_RANK_EXIT:
        return event->rank_exit.status ? LOG_WARNING : LOG_INFO;
    case ORTED_JOB_END:
        return event->job_end.status ? LOG_WARNING : LOG_NOTICE;
    case ORTED_JOB_START:
        return LOG_NOTICE;
    default:
        return LOG_INFO;
    }
}

static char *pair_of(const char *name, const json_t *value)
{
    const size_t flags = JSON_ENCODE_ANY | JSON_COMPACT | JSON_ENSURE_ASCII;
    char *json = must_have(json_dumps(value, flags | JSON_REAL_PRECISION(12)));
    char printable[MAX_VALUE];
    text_printable(printable, sizeof printable, json);
    char *pair =
        xasprintf("%s=%s%s", name, printable, strlen(printable) < strlen(json) ? "..." : "");
    free(json);
    return pair;
}

static char *line_of(int priority, json_t *fields)
{
    struct strv words = {0};
    strv_take(&words, xasprintf("<%d>orted[%d]: %s", LOG_USER | priority, getpid(),
                                json_string_value(json_object_get(fields, "event"))));
    json_object_del(fields, "event");
    json_object_del(fields, "time");
    const char *name;
    json_t *value;
    json_object_foreach (fields, name, value)
        if (!json_is_null(value))
            strv_take(&words, pair_of(name, value));
    char *line = strv_join(&words, " ");
    strv_clear(&words);
    return line;
}

static bool report(void *sink, const struct orted_event *event, bool is_last, struct error *err)
{
    (void)is_last;
    (void)err;
    bool is_sample = event->type == ORTED_SAMPLE || event->type == ORTED_NODE_SAMPLE;
    json_t *fields = is_sample ? NULL : fields_of_event(event);
    if (!fields)
        return true;
    char *line = line_of(priority_of(event), fields);
    /* By address, and whatever the result, so that a DVM outlasts a restart of the logger. */
    sendto(*(int *)sink, line, strlen(line), MSG_NOSIGNAL, (const struct sockaddr *)&address,
           sizeof address);
    free(line);
    json_decref(fields);
    return true;
}

const struct event_component event_syslog_component = {
    .base = {.name = "syslog", .interface_version = EVENT_INTERFACE_VERSION},
    .create = create,
    .report = report,
    .destroy = destroy,
};
