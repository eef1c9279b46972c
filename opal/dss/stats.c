#include "opal/dss/stats.h"

#include "opal/dss/internal.h"

// clang-format off
static const struct dss_record thread_record = DSS_RECORD(
    struct dss_thread_stats,
    DSS_FIELD(struct dss_thread_stats, tid, DSS_PID),
    DSS_FIELD(struct dss_thread_stats, name, DSS_STRING),
    DSS_FIELD(struct dss_thread_stats, state, DSS_BYTE),
    DSS_FIELD(struct dss_thread_stats, cpu_seconds, DSS_DOUBLE),
    DSS_FIELD(struct dss_thread_stats, last_cpu, DSS_INT32));

const struct dss_record dss_proc_stats_record = DSS_RECORD(
    struct dss_proc_stats,
    DSS_FIELD(struct dss_proc_stats, name, DSS_PROC_NAME),
    DSS_FIELD(struct dss_proc_stats, program, DSS_UINT32),
    DSS_FIELD(struct dss_proc_stats, pid, DSS_PID),
    DSS_FIELD(struct dss_proc_stats, command, DSS_STRING),
    DSS_FIELD(struct dss_proc_stats, state, DSS_BYTE),
    DSS_FIELD(struct dss_proc_stats, cpu_seconds, DSS_DOUBLE),
    DSS_FIELD(struct dss_proc_stats, cpu_percent, DSS_DOUBLE),
    DSS_FIELD(struct dss_proc_stats, priority, DSS_INT32),
    DSS_FIELD(struct dss_proc_stats, last_cpu, DSS_INT32),
    DSS_FIELD(struct dss_proc_stats, virtual_size, DSS_UINT64),
    DSS_FIELD(struct dss_proc_stats, peak_virtual_size, DSS_UINT64),
    DSS_FIELD(struct dss_proc_stats, rss, DSS_UINT64),
    DSS_FIELD(struct dss_proc_stats, peak_rss, DSS_UINT64),
    DSS_FIELD(struct dss_proc_stats, pss, DSS_UINT64),
    DSS_FIELD(struct dss_proc_stats, read_bytes, DSS_UINT64),
    DSS_FIELD(struct dss_proc_stats, written_bytes, DSS_UINT64),
    DSS_FIELD(struct dss_proc_stats, sample_time, DSS_TIMEVAL),
    DSS_NESTED_ARRAY(struct dss_proc_stats, threads, thread_count, thread_record));

static const struct dss_record disk_record = DSS_RECORD(
    struct dss_disk_stats,
    DSS_FIELD(struct dss_disk_stats, name, DSS_STRING),
    DSS_FIELD(struct dss_disk_stats, reads, DSS_UINT64),
    DSS_FIELD(struct dss_disk_stats, reads_merged, DSS_UINT64),
    DSS_FIELD(struct dss_disk_stats, sectors_read, DSS_UINT64),
    DSS_FIELD(struct dss_disk_stats, read_ms, DSS_UINT64),
    DSS_FIELD(struct dss_disk_stats, writes, DSS_UINT64),
    DSS_FIELD(struct dss_disk_stats, writes_merged, DSS_UINT64),
    DSS_FIELD(struct dss_disk_stats, sectors_written, DSS_UINT64),
    DSS_FIELD(struct dss_disk_stats, write_ms, DSS_UINT64),
    DSS_FIELD(struct dss_disk_stats, ios_in_progress, DSS_UINT64),
    DSS_FIELD(struct dss_disk_stats, io_ms, DSS_UINT64),
    DSS_FIELD(struct dss_disk_stats, weighted_io_ms, DSS_UINT64));

static const struct dss_record interface_record = DSS_RECORD(
    struct dss_interface_stats,
    DSS_FIELD(struct dss_interface_stats, name, DSS_STRING),
    DSS_FIELD(struct dss_interface_stats, received_bytes, DSS_UINT64),
    DSS_FIELD(struct dss_interface_stats, received_packets, DSS_UINT64),
    DSS_FIELD(struct dss_interface_stats, receive_errors, DSS_UINT64),
    DSS_FIELD(struct dss_interface_stats, sent_bytes, DSS_UINT64),
    DSS_FIELD(struct dss_interface_stats, sent_packets, DSS_UINT64),
    DSS_FIELD(struct dss_interface_stats, send_errors, DSS_UINT64));

static const struct dss_record counter_record = DSS_RECORD(
    struct dss_counter,
    DSS_FIELD(struct dss_counter, name, DSS_STRING),
    DSS_FIELD(struct dss_counter, value, DSS_UINT64));

static const struct dss_record port_record = DSS_RECORD(
    struct dss_port_stats,
    DSS_FIELD(struct dss_port_stats, device, DSS_STRING),
    DSS_FIELD(struct dss_port_stats, port, DSS_UINT32),
    DSS_FIELD(struct dss_port_stats, received_bytes, DSS_UINT64),
    DSS_FIELD(struct dss_port_stats, received_packets, DSS_UINT64),
    DSS_FIELD(struct dss_port_stats, sent_bytes, DSS_UINT64),
    DSS_FIELD(struct dss_port_stats, sent_packets, DSS_UINT64),
    DSS_NESTED_ARRAY(struct dss_port_stats, errors, error_count, counter_record));

const struct dss_record dss_node_stats_record = DSS_RECORD(
    struct dss_node_stats,
    DSS_FIELD(struct dss_node_stats, host, DSS_STRING),
    DSS_FIELD(struct dss_node_stats, load1, DSS_DOUBLE),
    DSS_FIELD(struct dss_node_stats, load5, DSS_DOUBLE),
    DSS_FIELD(struct dss_node_stats, load15, DSS_DOUBLE),
    DSS_FIELD(struct dss_node_stats, memory_total, DSS_UINT64),
    DSS_FIELD(struct dss_node_stats, memory_free, DSS_UINT64),
    DSS_FIELD(struct dss_node_stats, memory_buffered, DSS_UINT64),
    DSS_FIELD(struct dss_node_stats, memory_cached, DSS_UINT64),
    DSS_FIELD(struct dss_node_stats, memory_mapped, DSS_UINT64),
    DSS_FIELD(struct dss_node_stats, swap_total, DSS_UINT64),
    DSS_FIELD(struct dss_node_stats, swap_free, DSS_UINT64),
    DSS_FIELD(struct dss_node_stats, swap_cached, DSS_UINT64),
    DSS_FIELD(struct dss_node_stats, sample_time, DSS_TIMEVAL),
    DSS_NESTED_ARRAY(struct dss_node_stats, disks, disk_count, disk_record),
    DSS_NESTED_ARRAY(struct dss_node_stats, interfaces, interface_count, interface_record),
    DSS_NESTED_ARRAY(struct dss_node_stats, ports, port_count, port_record),
    DSS_NESTED_ARRAY(struct dss_node_stats, procs, proc_count, dss_proc_stats_record));
// clang-format on
