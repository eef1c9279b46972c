#include "orted/sensor/process.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/kcmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "opal/util/bytebuf.h"
#include "opal/util/files.h"

#define TEXT_SIZE 8192

/* The kernel's kinds of CPU clock. The C library has only the second. */
enum cpu_clock { CLOCK_OF_TICKS = 0, CLOCK_OF_SCHEDULER = 2 };

static const char *const file_names[PROCESS_FILES] = {"stat", "status", "io"};

/* To open a file costs more than to read it, but most descriptors must be left for ranks. */
static bool may_keep(int fd)
{
    static struct rlimit limit;
    if (!limit.rlim_cur)
        getrlimit(RLIMIT_NOFILE, &limit);
    return (rlim_t)fd < limit.rlim_cur / 4;
}

static int open_file(pid_t pid, enum process_file file)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/%s", pid, file_names[file]);
    return open(path, O_RDONLY | O_CLOEXEC);
}

/* `*fd` is -1, or that file from an earlier call. */
static bool read_file(int *fd, pid_t pid, enum process_file file, char text[TEXT_SIZE])
{
    if (*fd < 0)
        *fd = open_file(pid, file);
    if (*fd < 0)
        return false;
    ssize_t size = pread(*fd, text, TEXT_SIZE - 1, 0);
    text[MAX(size, 0)] = '\0';
    if (!may_keep(*fd))
        fd_close(fd);
    return size > 0;
}

static bool read_own_file(struct process *process, enum process_file file, char text[TEXT_SIZE])
{
    return read_file(&process->fds[file], process->pid, file, text);
}

void process_init(struct process *process, pid_t pid)
{
    *process = (struct process){.pid = pid, .live_thread = pid, .fds = {-1, -1, -1}};
}

void process_clear(struct process *process)
{
    for (int i = 0; i < PROCESS_FILES; i++)
        fd_close(&process->fds[i]);
}

void process_prepare_for_end(struct process *process)
{
    char text[TEXT_SIZE];
    read_own_file(process, PROCESS_IO, text);
}

static double read_cpu_clock(const struct procfs_stat *stat, enum cpu_clock kind)
{
    struct timespec used;
    if (clock_gettime((clockid_t)(~(unsigned)stat->pid << 3 | kind), &used) < 0)
        return stat->cpu_seconds;
    return (double)used.tv_sec + (double)used.tv_nsec / 1e9;
}

double process_read_charged_seconds(const struct process *process)
{
    return process->was_read ? read_cpu_clock(&process->stat, CLOCK_OF_TICKS) : 0;
}

static bool read_thread(pid_t pid, pid_t tid, struct procfs_stat *stat)
{
    char *text = procfs_read("/proc/%d/task/%d/stat", pid, tid);
    bool ok = text && procfs_parse_stat(text, stat);
    free(text);
    return ok;
}

static void add_thread_state(void *arg, pid_t tid)
{
    struct process *process = arg;
    struct procfs_stat thread;
    if (process->state == 'R' || tid == process->pid || !read_thread(process->pid, tid, &thread))
        return;
    if (process->state == 'Z')
        process->live_thread = tid;
    if (process->state == 'Z' || thread.state == 'R')
        process->state = thread.state;
}

static void read_state(struct process *process)
{
    process->state = process->stat.state;
    process->live_thread = process->pid;
    if (process->stat.threads > 1 && process->state != 'R')
        procfs_list_threads(process->pid, add_thread_state, process);
}

static void read_memory(struct process *process)
{
    char text[TEXT_SIZE] = "";
    int once = -1;
    process->borrows_memory =
        !process->stat.has_executed &&
        syscall(SYS_kcmp, process->pid, process->stat.parent, KCMP_VM, 0L, 0L) == 0;
    if (!process->borrows_memory)
        read_file(process->live_thread == process->pid ? &process->fds[PROCESS_STATUS] : &once,
                  process->live_thread, PROCESS_STATUS, text);
    fd_close(&once);
    process->rss = procfs_field(text, "VmRSS");
    process->virtual_size = procfs_field(text, "VmSize");
    uint64_t peak_rss = procfs_field(text, "VmHWM"), peak_size = procfs_field(text, "VmPeak");
    process->peak_rss = MAX(process->peak_rss, peak_rss);
    process->peak_virtual_size = MAX(process->peak_virtual_size, peak_size);
}

static void read_io(struct process *process)
{
    char text[TEXT_SIZE];
    if (!read_own_file(process, PROCESS_IO, text))
        return;
    process->read_bytes = procfs_field(text, "rchar");
    process->written_bytes = procfs_field(text, "wchar");
}

bool process_read(struct process *process)
{
    char text[TEXT_SIZE];
    struct procfs_stat stat;
    if (!read_own_file(process, PROCESS_STAT, text))
        return errno == EMFILE || errno == ENFILE;
    if (!procfs_parse_stat(text, &stat) ||
        (process->was_read && stat.started != process->stat.started))
        return false;
    /* It counts nanoseconds, so it shows whether the process has run at all. */
    double cpu_seconds = read_cpu_clock(&stat, CLOCK_OF_SCHEDULER);
    process->has_run = !process->was_read || cpu_seconds > process->cpu_seconds;
    bool has_changed =
        process->has_run || stat.state != process->stat.state || stat.rss != process->stat.rss;
    if (!process->was_read)
        process->rate.since = stat.started;
    process->was_read = true;
    process->stat = stat;
    process->cpu_seconds = MAX(process->cpu_seconds, cpu_seconds);
    rate_update(&process->rate, procfs_uptime(), process->cpu_seconds);
    if (has_changed) {
        read_state(process);
        read_memory(process);
        read_io(process);
    }
    return true;
}

uint64_t process_read_pss(const struct process *process)
{
    if (process->rss == 0)
        return 0;
    char *text = procfs_read("/proc/%d/smaps_rollup", process->live_thread);
    /* One that is not dumpable hides it. */
    uint64_t pss = !text && errno == EACCES ? process->rss : procfs_field(text, "Pss");
    free(text);
    return pss;
}

struct thread_list {
    pid_t pid;
    struct bytebuf threads;
};

static void add_thread(void *arg, pid_t tid)
{
    struct thread_list *list = arg;
    struct procfs_stat stat;
    if (!read_thread(list->pid, tid, &stat))
        return;
    struct dss_thread_stats thread = {tid, xstrdup(stat.command), stat.state, stat.cpu_seconds,
                                      stat.last_cpu};
    bytebuf_add(&list->threads, &thread, sizeof thread);
}

static int compare_threads(const void *a, const void *b)
{
    const struct dss_thread_stats *left = a, *right = b;
    return left->tid - right->tid;
}

void process_describe(const struct process *process, struct dss_proc_stats *stats)
{
    struct thread_list list = {.pid = process->pid};
    procfs_list_threads(process->pid, add_thread, &list);
    *stats = (struct dss_proc_stats){.pid = process->pid,
                                     .command = xstrdup(process->stat.command),
                                     .state = process->state,
                                     .cpu_seconds = process->cpu_seconds,
                                     .cpu_percent = process->rate.percent,
                                     .priority = process->stat.priority,
                                     .last_cpu = process->stat.last_cpu,
                                     .virtual_size = process->virtual_size,
                                     .peak_virtual_size = process->peak_virtual_size,
                                     .rss = process->rss,
                                     .peak_rss = process->peak_rss,
                                     .read_bytes = process->read_bytes,
                                     .written_bytes = process->written_bytes,
                                     .threads = (struct dss_thread_stats *)list.threads.data,
                                     .thread_count = list.threads.size / sizeof *stats->threads};
    if (stats->threads)
        qsort(stats->threads, stats->thread_count, sizeof *stats->threads, compare_threads);
}
