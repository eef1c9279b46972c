#include "opal/proc/procfs.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "opal/util/bytebuf.h"

#define READ_SIZE 4096

/* The numbers of the fields in proc(5). */
enum {
    STAT_PARENT = 4,
    STAT_SESSION = 6,
    STAT_FLAGS = 9,
    STAT_USER_TIME = 14,
    STAT_SYSTEM_TIME,
    STAT_REAPED_USER_TIME,
    STAT_REAPED_SYSTEM_TIME,
    STAT_PRIORITY,
    STAT_THREADS = 20,
    STAT_START_TIME = 22,
    STAT_VIRTUAL_SIZE,
    STAT_RSS,
    STAT_IGNORED_SIGNALS = 33,
    STAT_PROCESSOR = 39,
};

enum { FLAG_EXITING = 0x4, FLAG_FORKED_WITHOUT_EXEC = 0x40 };

char *procfs_read(const char *path_format, ...)
{
    char path[PATH_MAX];
    va_list args;
    va_start(args, path_format);
    vsnprintf(path, sizeof path, path_format, args);
    va_end(args);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return NULL;
    struct bytebuf text = {0};
    ssize_t got;
    while ((got = read(fd, bytebuf_reserve(&text, READ_SIZE), READ_SIZE)) > 0)
        text.size += (size_t)got;
    int cause = errno;
    close(fd);
    bytebuf_add(&text, "", 1);
    if (got < 0)
        bytebuf_clear(&text);
    errno = cause;
    return (char *)text.data;
}

uint64_t procfs_field(const char *text, const char *key)
{
    size_t length = strlen(key);
    for (const char *at = text; at && (at = strstr(at, key)); at += length) {
        if ((at > text && at[-1] != '\n') || (at[length] != ':' && at[length] != ' '))
            continue;
        char *unit;
        uint64_t value = strtoull(at + length + 1, &unit, 10);
        return strncmp(unit, " kB", 3) == 0 ? value * 1024 : value;
    }
    return 0;
}

static double ticks_to_seconds(uint64_t ticks)
{
    return (double)ticks / (double)sysconf(_SC_CLK_TCK);
}

static void fill_stat(struct procfs_stat *stat, const uint64_t *field)
{
    stat->parent = (pid_t)field[STAT_PARENT];
    stat->session = (pid_t)field[STAT_SESSION];
    stat->is_exiting = field[STAT_FLAGS] & FLAG_EXITING;
    stat->has_executed = !(field[STAT_FLAGS] & FLAG_FORKED_WITHOUT_EXEC);
    stat->ignores_children = field[STAT_IGNORED_SIGNALS] >> (SIGCHLD - 1) & 1;
    stat->cpu_seconds = ticks_to_seconds(field[STAT_USER_TIME] + field[STAT_SYSTEM_TIME]);
    stat->reaped_cpu_seconds =
        ticks_to_seconds(field[STAT_REAPED_USER_TIME] + field[STAT_REAPED_SYSTEM_TIME]);
    stat->started = ticks_to_seconds(field[STAT_START_TIME]);
    stat->priority = (int32_t)field[STAT_PRIORITY];
    stat->last_cpu = (int32_t)field[STAT_PROCESSOR];
    stat->threads = (uint32_t)field[STAT_THREADS];
    stat->virtual_size = field[STAT_VIRTUAL_SIZE];
    stat->rss = field[STAT_RSS] * (uint64_t)getpagesize();
}

bool procfs_parse_stat(const char *text, struct procfs_stat *stat)
{
    /* The command may hold any character, so only the last ')' ends it. */
    const char *open = strchr(text, '('), *close = strrchr(text, ')');
    if (!open || !close || close < open || close[1] != ' ' || !close[2])
        return false;
    uint64_t field[STAT_PROCESSOR + 1];
    const char *at = close + 3;
    for (int i = STAT_PARENT; i <= STAT_PROCESSOR; i++) {
        char *end;
        field[i] = strtoull(at, &end, 10);
        if (end == at)
            return false;
        at = end;
    }
    *stat = (struct procfs_stat){.pid = (pid_t)strtol(text, NULL, 10), .state = close[2]};
    snprintf(stat->command, sizeof stat->command, "%.*s", (int)(close - open - 1), open + 1);
    fill_stat(stat, field);
    return true;
}

bool procfs_read_stat(pid_t pid, struct procfs_stat *stat)
{
    char *text = procfs_read("/proc/%d/stat", pid);
    bool ok = text && procfs_parse_stat(text, stat);
    free(text);
    return ok;
}

double procfs_uptime(void)
{
    struct timespec now;
    clock_gettime(CLOCK_BOOTTIME, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

void procfs_parse_meminfo(const char *text, struct dss_node_stats *node)
{
    node->memory_total = procfs_field(text, "MemTotal");
    node->memory_free = procfs_field(text, "MemFree");
    node->memory_buffered = procfs_field(text, "Buffers");
    node->memory_cached = procfs_field(text, "Cached");
    node->memory_mapped = procfs_field(text, "Mapped");
    node->swap_total = procfs_field(text, "SwapTotal");
    node->swap_free = procfs_field(text, "SwapFree");
    node->swap_cached = procfs_field(text, "SwapCached");
}

bool procfs_parse_loadavg(const char *text, struct dss_node_stats *node)
{
    double *const loads[] = {&node->load1, &node->load5, &node->load15};
    for (size_t i = 0; i < ARRAY_LEN(loads) && text; i++) {
        char *end;
        *loads[i] = strtod(text, &end);
        text = end > text ? end : NULL;
    }
    return text != NULL;
}

void procfs_list_threads(pid_t pid, procfs_pid_fn *fn, void *arg)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/task", pid);
    DIR *folder = opendir(path);
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (entry->d_name[0] != '.')
            fn(arg, (pid_t)strtol(entry->d_name, NULL, 10));
    closedir(folder);
}

/* Takes over `text`, which may be NULL. */
static void list_pids(char *text, procfs_pid_fn *fn, void *arg)
{
    char *at = text;
    for (pid_t child; at && (child = (pid_t)strtol(at, &at, 10)) > 0;)
        fn(arg, child);
    free(text);
}

void procfs_list_children_of_thread(pid_t pid, pid_t tid, procfs_pid_fn *fn, void *arg)
{
    list_pids(procfs_read("/proc/%d/task/%d/children", pid, tid), fn, arg);
}

void procfs_list_own_children(procfs_pid_fn *fn, void *arg)
{
    list_pids(procfs_read("/proc/thread-self/children"), fn, arg);
}

struct child_search {
    pid_t parent;
    procfs_pid_fn *fn;
    void *arg;
};

static void search_thread(void *arg, pid_t tid)
{
    const struct child_search *search = arg;
    procfs_list_children_of_thread(search->parent, tid, search->fn, search->arg);
}

void procfs_list_children(pid_t pid, procfs_pid_fn *fn, void *arg)
{
    procfs_list_threads(pid, search_thread, &(struct child_search){pid, fn, arg});
}
