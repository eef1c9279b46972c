#include "orted/sensor/oom_log.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <syslog.h>
#include <unistd.h>
#include <utlist.h>

#include "opal/event/loop.h"
#include "opal/util/alloc.h"

#define INITIAL_PID_NAMESPACE 0xEFFFFFFCU /* its inode */
#define RECORD_SIZE 8192
#define MEMORY_SECONDS 600 /* a large process takes long to die */
#define CHILD_SECONDS 30
#define RSS_MARGIN 0.8 /* the kernel counts pages loosely */

struct victim {
    pid_t pid;
    uint64_t rss;
    double time;
    struct victim *prev, *next;
};

struct oom_log {
    int fd;
    struct watch *readable;
    struct victim *victims; /* oldest first */
};

bool oom_log_parse(const char *record, pid_t *pid, uint64_t *rss)
{
    static const char killed[] = ": Killed process ", size[] = " anon-rss:";
    const char *pid_at = strstr(record, killed), *size_at = strstr(record, size);
    if (!pid_at || !size_at || (strtol(record, NULL, 10) & LOG_FACMASK) != LOG_KERN)
        return false;
    *pid = (pid_t)strtol(pid_at + strlen(killed), NULL, 10);
    *rss = strtoull(size_at + strlen(size), NULL, 10) * 1024;
    return *pid > 0;
}

static bool forget(struct oom_log *log, struct victim *victim)
{
    DL_DELETE(log->victims, victim);
    free(victim);
    return true;
}

static void read_records(void *arg)
{
    struct oom_log *log = arg;
    char record[RECORD_SIZE];
    ssize_t size;
    /* EPIPE says that some were overwritten. */
    while ((size = read(log->fd, record, sizeof record - 1)) > 0 || (size < 0 && errno == EPIPE)) {
        struct victim seen = {.time = loop_now()};
        record[MAX(size, 0)] = '\0';
        if (!oom_log_parse(record, &seen.pid, &seen.rss))
            continue;
        struct victim *victim = xmemdup(&seen, sizeof seen);
        DL_APPEND(log->victims, victim);
    }
    if (size == 0 || errno != EAGAIN)
        watch_enable(log->readable, false);
    if (log->victims && loop_now() - log->victims->time > MEMORY_SECONDS)
        forget(log, log->victims);
}

struct oom_log *oom_log_create(void)
{
    int fd = open("/dev/kmsg", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return NULL;
    struct stat namespace;
    if (stat("/proc/self/ns/pid", &namespace) < 0 || namespace.st_ino != INITIAL_PID_NAMESPACE ||
        lseek(fd, 0, SEEK_END) < 0) {
        close(fd);
        return NULL;
    }
    struct oom_log *log = xmalloc(sizeof *log);
    *log = (struct oom_log){.fd = fd, .readable = watch_readable(fd, read_records, log)};
    watch_enable(log->readable, true);
    return log;
}

bool oom_log_take(struct oom_log *log, pid_t pid, double age)
{
    read_records(log);
    for (struct victim *each = log->victims; each; each = each->next)
        if (each->pid == pid && loop_now() - each->time <= age + 1)
            return forget(log, each);
    return false;
}

bool oom_log_take_child(struct oom_log *log, double age, uint64_t peak_rss)
{
    double since = loop_now() - MIN(age, CHILD_SECONDS);
    read_records(log);
    for (struct victim *each = log->victims; each; each = each->next)
        if (each->time >= since && (double)each->rss * RSS_MARGIN <= (double)peak_rss &&
            kill(each->pid, 0) < 0 && errno == ESRCH)
            return forget(log, each);
    return false;
}
