/* One process, read again and again at little cost. */
#ifndef ORTED_SENSOR_PROCESS_H
#define ORTED_SENSOR_PROCESS_H

#include "opal/proc/procfs.h"
#include "orted/sensor/rate.h"

enum process_file { PROCESS_STAT, PROCESS_STATUS, PROCESS_IO, PROCESS_FILES };

struct process {
    pid_t pid;
    bool was_read;
    bool has_run;        /* between the last two readings */
    bool borrows_memory; /* from its parent, after a vfork; it then shows none */
    struct procfs_stat stat;
    char state;         /* R if any thread runs */
    double cpu_seconds; /* its own */
    uint64_t rss, peak_rss, virtual_size, peak_virtual_size;
    uint64_t read_bytes, written_bytes; /* with those of the children it has waited for */

    struct rate rate;
    pid_t live_thread; /* one that shows its memory, which the first no longer does if it ends */
    int fds[PROCESS_FILES];
};

void process_init(struct process *process, pid_t pid);
void process_clear(struct process *process);

/* Only root can open the I/O counters of a process that has ended, so do that early. */
void process_prepare_for_end(struct process *process);

/* Returns false, and keeps the figures, once the process is gone or its pid is another's. */
bool process_read(struct process *process);

/* Its CPU time as RLIMIT_CPU counts it. That goes by timer ticks, and may be ahead on a busy host.
 */
double process_read_charged_seconds(const struct process *process);

uint64_t process_read_pss(const struct process *process);

/* Fills all but the name, program, PSS and time, and lists the threads. The caller frees it. */
void process_describe(const struct process *process, struct dss_proc_stats *stats);

#endif
