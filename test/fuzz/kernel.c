/* What the kernel and debuggers say, and the queries that are answered from it. */
#include "opal/dss/dss.h"
#include "opal/proc/procfs.h"
#include "opal/util/files.h"
#include "orted/sensor/debugger.h"
#include "orted/sensor/oom_log.h"
#include "orted/sensor/query.h"
#include "plugins/pstat/node.h"
#include "test/fuzz/fuzz.h"

static void fuzz_process_text(const struct input *input)
{
    procfs_parse_stat(input->text, &(struct procfs_stat){0});
    procfs_field(input->text, "VmRSS");
    oom_log_parse(input->text, &(pid_t){0}, &(uint64_t){0});
    free(debugger_read_stack(input->text));
}

static void fuzz_node_text(const struct input *input)
{
    static const char *const files[] = {"proc/loadavg", "proc/meminfo", "proc/diskstats",
                                        "proc/net/dev"};
    struct dss_node_stats node = {0};
    folder_make("proc/net", 0700);
    for (size_t i = 0; i < ARRAY_LEN(files); i++)
        write_input(files[i], input);
    pstat_read_node_below(".", &node);
    dss_free(DSS_NODE_STATS, &node);
}

static void fuzz_query(const struct input *input)
{
    if (!may_name_path(input))
        free(query_run(input->text, &(struct query_factors){1, 1}).text);
}

const struct target kernel_targets[] = {
    {"process_text",
     fuzz_process_text,
     NULL,
     {"42 (a) b) S 7 8 9 0 -1 4 0 0 0 0 1 5 3 1 20 0 3 0 12 81 10 1 0 0 0 0 0 0 0 6 0 0 0 0 17 5\n",
      "Name:\ta\nVmRSS:\t 3 kB\n", "3,1,2,-;Out of memory: Killed process 7 (a) anon-rss:12kB\n",
      "#0  0x7f00 sleep@@GLIBC_2.17\n#1  0x7f00 in main (a=1) at a.c:5\n", "ptrace: refused\n"}},
    {"node_text",
     fuzz_node_text,
     NULL,
     {"0.5 1.0 1.5 1/2 3\n", "MemTotal: 8 kB\nCached: 2 kB\n", "8 0 sda 1 2 3 4 5 6 7 8 9 10 11\n",
      " face |bytes\n  lo: 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16\n"}},
    {"query",
     fuzz_query,
     NULL,
     {"cput[proc=1]", "pids[session=7]", "size[file=a,b]", "quota[type=harddata,dir=.][user=0]",
      "ncpus"}},
    {0},
};
