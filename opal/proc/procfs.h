/* Reads and parses the kernel's small text files. Sizes come out in bytes, and times in seconds. */
#ifndef OPAL_PROC_PROCFS_H
#define OPAL_PROC_PROCFS_H

#include <stdbool.h>

#include "opal/dss/stats.h"
#include "opal/util/alloc.h"

/* The whole file, which the caller frees; or NULL, with errno. */
char *procfs_read(const char *path_format, ...) PRINTF_LIKE(1, 2);

/* The number after `key` on the line that starts with it, as in meminfo, status, io or cpu.stat.
 * 0 if there is no such line, or `text` is NULL. */
uint64_t procfs_field(const char *text, const char *key);

/* A `stat` file, of a process or a thread. */
struct procfs_stat {
    pid_t pid, parent, session;
    char command[64];
    char state;
    bool is_exiting, has_executed, ignores_children;
    double cpu_seconds, reaped_cpu_seconds; /* its own; that of the children it has waited for */
    double started;                         /* since boot */
    int32_t priority, last_cpu;
    uint32_t threads;
    uint64_t virtual_size, rss;
};

bool procfs_parse_stat(const char *text, struct procfs_stat *stat);
bool procfs_read_stat(pid_t pid, struct procfs_stat *stat);

/* The clock of `started`. */
double procfs_uptime(void);

/* Each fills its own fields of `node`. */
void procfs_parse_meminfo(const char *text, struct dss_node_stats *node);
bool procfs_parse_loadavg(const char *text, struct dss_node_stats *node);

typedef void procfs_pid_fn(void *arg, pid_t pid);
void procfs_list_threads(pid_t pid, procfs_pid_fn *fn, void *arg);
void procfs_list_children_of_thread(pid_t pid, pid_t tid, procfs_pid_fn *fn, void *arg);
void procfs_list_children(pid_t pid, procfs_pid_fn *fn, void *arg);
/* Those of the calling thread. Orphans go to the first. */
void procfs_list_own_children(procfs_pid_fn *fn, void *arg);

#endif
