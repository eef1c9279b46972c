#include <pthread.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "opal/proc/procfs.h"
#include "orted/proto/inspect.h"
#include "orted/sensor/account.h"
#include "orted/sensor/debugger.h"
#include "orted/sensor/oom_log.h"
#include "orted/sensor/process.h"
#include "plugins/pstat/node.h"
#include "test/unit/support.h"

#define MIB (1UL << 20)
#define PORT "sys/class/infiniband/mlx5_0/ports/2/counters"
#define STAT_TAIL                                                             \
    " S 7 8 9 0 -1 4194372 0 0 0 0 150 50 300 100 20 0 3 0 12345 8192000 10 " \
    "18446744073709551615 0 0 0 0 0 0 0 65536 0 0 0 0 17 5 0 0\n"

extern const struct pstat_component pstat_procfs_component;

static void stat_is_read_past_any_command(void **state)
{
    struct procfs_stat stat;
    assert_true(procfs_parse_stat("42 (a) R 1\n(b) )" STAT_TAIL, &stat));
    assert_string_equal(stat.command, "a) R 1\n(b) ");
    assert_true(stat.pid == 42 && stat.state == 'S' && stat.parent == 7 && stat.session == 9);
    assert_true(stat.cpu_seconds == 2 && stat.reaped_cpu_seconds == 4 && stat.started == 123.45);
    assert_true(stat.priority == 20 && stat.threads == 3 && stat.last_cpu == 5);
    assert_true(stat.virtual_size == 8192000 && stat.rss == 10UL * (unsigned)getpagesize());
    assert_true(stat.is_exiting && !stat.has_executed && stat.ignores_children);

    static const char *const broken[] = {"", "42", "42 (a", "42 )a( S", "42 (a)", "42 (a) S 1 2"};
    for (size_t i = 0; i < ARRAY_LEN(broken); i++)
        assert_false(procfs_parse_stat(broken[i], &stat));
}

static void field_is_a_whole_key_at_the_start_of_a_line(void **state)
{
    const char *text = "Name:\tVmRSS: 9 kB\nVmRSS:\t 3 kB\noom_kill_disable 1\noom_kill 2\n";
    assert_int_equal(procfs_field(text, "VmRSS"), 3072);
    assert_int_equal(procfs_field(text, "oom_kill"), 2);
    assert_int_equal(procfs_field(text, "RSS"), 0);
    assert_int_equal(procfs_field(NULL, "VmRSS"), 0);
}

static void node_has_load_memory_disks_and_interfaces(void **state)
{
    assert_true(folder_make("proc/net", 0700));
    write_file("proc/loadavg", "0.50 1.25 2.00 1/100 4242\n");
    write_file("proc/meminfo", "MemTotal: 8 kB\nMemFree: 7 kB\nBuffers: 6 kB\nSwapCached: 1 kB\n"
                               "Cached: 5 kB\nSwapTotal: 3 kB\nSwapFree: 2 kB\nMapped: 4 kB\n");
    write_file("proc/diskstats", " 8 0 sda 1 2 3 4 5 6 7 8 9 10 11 12 13\n 8 1 sda1 1 2 3 4\n");
    write_file(
        "proc/net/dev",
        "Inter-|   Receive  |  Transmit\n face |bytes packets errs drop fifo frame compressed "
        "multicast|bytes packets errs drop fifo colls carrier compressed x\n"
        "  eth0:18446744073709551615 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16\n");
    struct dss_node_stats node = {0};
    pstat_read_node_below(*state, &node);
    assert_true(node.load1 == 0.5 && node.load5 == 1.25 && node.load15 == 2);
    const uint64_t sizes[] = {node.swap_cached,   node.swap_free,     node.swap_total,
                              node.memory_mapped, node.memory_cached, node.memory_buffered,
                              node.memory_free,   node.memory_total};
    for (size_t i = 0; i < ARRAY_LEN(sizes); i++)
        assert_int_equal(sizes[i], (i + 1) * 1024);
    assert_true(node.disk_count == 1 && node.interface_count == 1 && node.port_count == 0);
    assert_string_equal(node.disks->name, "sda");
    assert_memory_equal(&node.disks->reads, ((uint64_t[]){1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}), 88);
    assert_string_equal(node.interfaces->name, "eth0");
    assert_memory_equal(&node.interfaces->received_bytes,
                        ((uint64_t[]){UINT64_MAX, 2, 3, 9, 10, 11}), 48);
    dss_free(DSS_NODE_STATS, &node);
}

static void port_data_is_counted_in_words(void **state)
{
    assert_true(folder_make(PORT, 0700));
    write_file(PORT "/port_rcv_data", "10\n");
    write_file(PORT "/port_xmit_data", "20\n");
    write_file(PORT "/port_rcv_packets", "3\n");
    write_file(PORT "/port_xmit_packets", "4\n");
    write_file(PORT "/unicast_rcv_packets", "3\n");
    write_file(PORT "/symbol_error", "5\n");
    write_file(PORT "/link_downed", "N/A (no PMA)\n");
    struct dss_node_stats node = {0};
    pstat_read_node_below(*state, &node);
    assert_int_equal(node.port_count, 1);
    assert_string_equal(node.ports->device, "mlx5_0");
    assert_true(node.ports->port == 2 && node.ports->error_count == 1);
    assert_memory_equal(&node.ports->received_bytes, ((uint64_t[]){40, 3, 80, 4}), 32);
    assert_string_equal(node.ports->errors->name, "symbol_error");
    assert_int_equal(node.ports->errors->value, 5);
    dss_free(DSS_NODE_STATS, &node);
}

static void close_readings_keep_the_last_percentage(void **state)
{
    struct rate rate = {.since = 10};
    assert_true(rate_update(&rate, 10, 0) == 0);
    assert_true(rate_update(&rate, 12, 1) == 50);
    assert_true(rate_update(&rate, 12.001, 1.01) == 50);
    assert_true(rate_update(&rate, 13, 3) == 200);
}

static void only_the_kernel_names_a_victim(void **state)
{
#define KILL \
    ",9,8,-;Out of memory: Killed process 77 (a) total-vm:9kB, anon-rss:4kB, file-rss:1kB\n"
    pid_t pid;
    uint64_t rss;
    assert_true(oom_log_parse("3" KILL, &pid, &rss) && pid == 77 && rss == 4096);
    assert_false(oom_log_parse("11" KILL, &pid, &rss));
    assert_false(oom_log_parse("6,9,8,-;oom_reaper: reaped process 77, anon-rss:0kB", &pid, &rss));
}

static void both_debuggers_give_bare_names(void **state)
{
    assert_owned_text(debugger_read_stack("TID 5:\n#0  0x00007f01 nanosleep@GLIBC_2.2.5\n"
                                          "#1  0x00005501\n#2  0x00005502 a::b(int, char)\n"),
                      "nanosleep\n??\na::b(int, char)");
    assert_owned_text(debugger_read_stack("0x7f01 in poll () at p.c:1\n#0  poll (n=...) at p.c:1\n"
                                          "#1  0x00005501 in main () from /a.out\n"),
                      "poll\nmain");
    assert_owned_text(debugger_read_stack("eu-stack: tid 5: Operation not permitted\n"),
                      "(the debugger failed: Operation not permitted)");
}

static pid_t start(void (*body)(void))
{
    pid_t pid = fork();
    if (pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        body();
        for (;;)
            pause();
    }
    assert_true(pid > 0);
    return pid;
}

static void stop(pid_t pid)
{
    kill(pid, SIGKILL);
    waitpid(pid, NULL, 0);
}

static void *spin(void *arg)
{
    prctl(PR_SET_NAME, "spinner");
    for (volatile bool goes_on = true; goes_on;)
        continue;
    return NULL;
}

static void spin_in_a_thread(void)
{
    pthread_t thread;
    prctl(PR_SET_NAME, "x) R\n(y");
    pthread_create(&thread, NULL, spin, NULL);
}

static void share_memory_with_a_spinning_child(void)
{
    explicit_bzero(xmalloc(64 * MIB), 64 * MIB);
    start(spin_in_a_thread);
}

static struct rank_reading read_rank(struct account *account)
{
    struct rank_reading reading = {.executable = xstrdup("rank"), .total.name = {3, 4}};
    account_update(account, 0);
    account_describe(account, PROBE_USE | PROBE_PSS | PROBE_PROCESSES, &reading);
    return reading;
}

static bool is_spinning(const struct rank_reading *reading)
{
    const struct dss_proc_stats *child =
        reading->process_count == 2 ? reading->processes + 1 : NULL;
    return child && child->thread_count == 2 && child->threads[1].cpu_seconds > 0.05 &&
           child->threads[0].state == 'S' && reading->processes->state == 'S';
}

static void rank_is_the_sum_of_its_processes(void **state)
{
    struct account account = {.pstat = &pstat_procfs_component};
    pid_t pid = start(share_memory_with_a_spinning_child);
    account_add_rank(&account, pid);
    struct rank_reading reading;
    while (reading = read_rank(&account), !is_spinning(&reading)) {
        dss_free_record(&rank_reading_record, &reading);
        usleep(10000);
    }
    const struct dss_proc_stats *total = &reading.total, *child = &reading.processes[1];
    assert_true(total->state == 'R' && reading.threads == 3 && total->cpu_seconds >= 0.04);
    assert_true(total->rss >= 128 * MIB && reading.most_rss < total->rss);
    assert_in_range(total->pss, 64 * MIB, total->rss - 64 * MIB);
    assert_true(reading.processes->pid == pid && child->name.job == 3 && child->name.rank == 4);
    assert_string_equal(child->command, "x) R\n(y");
    assert_string_equal(child->threads[1].name, "spinner");
    assert_int_equal(account_busiest(&account), child->pid);

    stop(pid);
    struct rank_reading later = read_rank(&account);
    assert_true(later.total.cpu_seconds >= total->cpu_seconds);
    assert_true(later.total.peak_rss >= total->rss && later.total.rss < total->rss);
    dss_free_record(&rank_reading_record, &later);
    dss_free_record(&rank_reading_record, &reading);
    account_clear(&account);
}

static void another_start_time_is_another_process(void **state)
{
    struct process process;
    process_init(&process, getpid());
    assert_true(process_read(&process) && process_read(&process));
    process.stat.started -= 1;
    assert_false(process_read(&process));
    process_clear(&process);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(stat_is_read_past_any_command),
        cmocka_unit_test(field_is_a_whole_key_at_the_start_of_a_line),
        scratch_test(node_has_load_memory_disks_and_interfaces),
        scratch_test(port_data_is_counted_in_words),
        cmocka_unit_test(close_readings_keep_the_last_percentage),
        cmocka_unit_test(only_the_kernel_names_a_victim),
        cmocka_unit_test(both_debuggers_give_bare_names),
        cmocka_unit_test(rank_is_the_sum_of_its_processes),
        cmocka_unit_test(another_start_time_is_another_process),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
