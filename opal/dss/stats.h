/* Samples of what a node, its processes and their threads use. Sizes are in bytes. */
#ifndef OPAL_DSS_STATS_H
#define OPAL_DSS_STATS_H

#include <sys/time.h>

#include "opal/dss/types.h"

struct dss_thread_stats {
    pid_t tid;
    char *name;
    char state; /* the kernel's letter: R, S, D, ... */
    double cpu_seconds;
    int32_t last_cpu;
};

struct dss_proc_stats {
    struct dss_proc_name name;
    uint32_t program; /* which of the job's programs it runs */
    pid_t pid;
    char *command;
    char state;
    double cpu_seconds;
    double cpu_percent;
    int32_t priority;
    int32_t last_cpu;
    uint64_t virtual_size, peak_virtual_size;
    uint64_t rss, peak_rss, pss;
    uint64_t read_bytes, written_bytes;
    struct timeval sample_time;
    struct dss_thread_stats *threads; /* in order of id */
    size_t thread_count;
};

/* The counters of /proc/diskstats. */
struct dss_disk_stats {
    char *name;
    uint64_t reads, reads_merged, sectors_read, read_ms;
    uint64_t writes, writes_merged, sectors_written, write_ms;
    uint64_t ios_in_progress, io_ms, weighted_io_ms;
};

struct dss_interface_stats {
    char *name;
    uint64_t received_bytes, received_packets, receive_errors;
    uint64_t sent_bytes, sent_packets, send_errors;
};

struct dss_counter {
    char *name;
    uint64_t value;
};

/* An InfiniBand port. */
struct dss_port_stats {
    char *device;
    uint32_t port;
    uint64_t received_bytes, received_packets;
    uint64_t sent_bytes, sent_packets;
    struct dss_counter *errors; /* by their names in sysfs, since devices differ in which exist */
    size_t error_count;
};

struct dss_node_stats {
    char *host;
    double load1, load5, load15;
    uint64_t memory_total, memory_free, memory_buffered, memory_cached, memory_mapped;
    uint64_t swap_total, swap_free, swap_cached;
    struct timeval sample_time;
    struct dss_disk_stats *disks;
    size_t disk_count;
    struct dss_interface_stats *interfaces;
    size_t interface_count;
    struct dss_port_stats *ports;
    size_t port_count;
    struct dss_proc_stats *procs; /* for plugins; the runtime leaves it empty */
    size_t proc_count;
};

#endif
