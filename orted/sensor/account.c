#include "orted/sensor/account.h"

#include <stdlib.h>
#include <sys/param.h>
#include <uthash.h>
#include <utlist.h>

#include "orted/proto/inspect.h"
#include "orted/sensor/process.h"

/* A pid is handed out a moment before its process shows among its parent's children. */
#define SEARCHES_AFTER_NEW_PID 2
#define CGROUP_SKIPS 4
#define CGROUP_LEAD_SECONDS 0.02

struct member {
    struct process process;
    struct account *account;
    struct member *prev, *next;
    UT_hash_handle hh;
};

static struct member *members_by_pid;

static struct member *find_member(pid_t pid)
{
    struct member *member;
    HASH_FIND_INT(members_by_pid, &pid, member);
    return member;
}

static void remove_member(struct member *member)
{
    struct account *account = member->account;
    HASH_DEL(members_by_pid, member);
    DL_DELETE(account->members, member);
    account->has_news = true;
    process_clear(&member->process);
    free(member);
}

void account_clear(struct account *account)
{
    for (struct member *member = account->members, *next; member; member = next) {
        next = member->next;
        remove_member(member);
    }
    free(account->cgroup);
}

static void add_use(struct rank_use *sum, const struct process *process)
{
    sum->cpu_seconds += process->cpu_seconds + process->stat.reaped_cpu_seconds;
    sum->read_bytes += process->read_bytes;
    sum->written_bytes += process->written_bytes;
}

/* Returns false if the member has gone, and is freed. */
static bool read_member(struct member *member)
{
    struct rank_use *use = &member->account->use;
    struct process *process = &member->process;
    if (process_read(process)) {
        use->most_cpu_seconds = MAX(use->most_cpu_seconds, process->cpu_seconds);
        use->most_rss = MAX(use->most_rss, process->peak_rss);
        use->most_virtual_size = MAX(use->most_virtual_size, process->peak_virtual_size);
        return true;
    }
    const struct member *parent = find_member(process->stat.parent);
    if (parent && parent->process.stat.ignores_children)
        add_use(&member->account->gone, process);
    remove_member(member);
    return false;
}

struct account *account_holding(pid_t pid)
{
    const struct member *member = find_member(pid);
    return member ? member->account : NULL;
}

void account_add(struct account *account, pid_t pid)
{
    struct member *member = find_member(pid);
    /* Another rank's may be a dead process that had the same pid. */
    if (member && (member->account == account || read_member(member)))
        return;
    member = xcalloc(1, sizeof *member);
    member->account = account;
    process_init(&member->process, pid);
    HASH_ADD_INT(members_by_pid, process.pid, member);
    DL_APPEND(account->members, member);
    account->has_news = true;
    account->searches_due = SEARCHES_AFTER_NEW_PID;
}

void account_add_rank(struct account *account, pid_t pid)
{
    account_add(account, pid);
    if (account->is_exact && account->members)
        process_prepare_for_end(&account->members->process);
}

static double to_seconds(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

/* Without a starter, a rank's peak begins at the daemon's. */
static bool is_own_peak(const struct account *account, const struct rusage *usage)
{
    struct rusage ours;
    return account->is_exact ||
           (getrusage(RUSAGE_SELF, &ours) == 0 && usage->ru_maxrss > ours.ru_maxrss);
}

bool account_on_zombie(pid_t pid, const struct rusage *usage)
{
    struct member *member = find_member(pid);
    if (!member)
        return false;
    struct account *account = member->account;
    if ((account->is_exact || member->process.was_read) && !read_member(member))
        return false;
    double charged = process_read_charged_seconds(&member->process);
    account->use.most_cpu_seconds = MAX(account->use.most_cpu_seconds, charged);
    account->gone.cpu_seconds += to_seconds(usage->ru_utime) + to_seconds(usage->ru_stime);
    account->gone.read_bytes += member->process.read_bytes;
    account->gone.written_bytes += member->process.written_bytes;
    account->reaped_peak_rss = (uint64_t)usage->ru_maxrss * 1024;
    if (is_own_peak(account, usage))
        account->use.most_rss = MAX(account->use.most_rss, account->reaped_peak_rss);
    remove_member(member);
    return true;
}

/* Returns whether any has run. A parent is read before its children, so that one that it waits
 * for in between is missed for once, and not counted twice. */
static bool read_members(struct account *account)
{
    bool has_run = false;
    for (struct member *member = account->members, *next; member; member = next) {
        next = member->next;
        has_run |= read_member(member) && member->process.has_run;
    }
    return has_run;
}

static void add_child(void *arg, pid_t pid)
{
    if (account_holding(pid) == arg)
        return;
    account_add(arg, pid);
    if (account_holding(pid) == arg)
        read_member(find_member(pid));
}

static void find_children(struct account *account)
{
    for (const struct member *each = account->members; each; each = each->next)
        account->pstat->list_children(each->process.pid, each->process.stat.threads, add_child,
                                      account);
}

/* The cgroup mostly knows no more than the processes' `sum`, and is then seldom asked. */
static double best_cpu_seconds(struct account *account, double sum)
{
    if (!account->cgroup || account->cgroup_skips-- > 0)
        return sum;
    double seconds = account->pstat->read_cpu_seconds(account->cgroup);
    account->cgroup_skips = seconds > sum + CGROUP_LEAD_SECONDS ? 0 : CGROUP_SKIPS;
    return MAX(sum, seconds);
}

static void add_up(struct account *account)
{
    struct rank_use sum = account->gone, *use = &account->use;
    uint64_t rss = 0, virtual_size = 0;
    for (const struct member *each = account->members; each; each = each->next) {
        add_use(&sum, &each->process);
        rss += each->process.rss;
        virtual_size += each->process.virtual_size;
    }
    sum.cpu_seconds = best_cpu_seconds(account, sum.cpu_seconds);
    use->cpu_seconds = MAX(use->cpu_seconds, sum.cpu_seconds);
    use->read_bytes = MAX(use->read_bytes, sum.read_bytes);
    use->written_bytes = MAX(use->written_bytes, sum.written_bytes);
    use->peak_rss = MAX(use->peak_rss, MAX(rss, use->most_rss));
    account->peak_virtual_size =
        MAX(account->peak_virtual_size, MAX(virtual_size, use->most_virtual_size));
}

void account_update(struct account *account, pid_t newest_pid)
{
    if (!newest_pid || newest_pid != account->newest_pid)
        account->searches_due = SEARCHES_AFTER_NEW_PID;
    account->newest_pid = newest_pid;
    bool is_active = read_members(account) || account->has_news;
    if (account->has_news)
        account->cgroup_skips = 0;
    account->has_news = false;
    if (is_active && account->searches_due > 0) {
        account->searches_due--;
        find_children(account);
    }
    add_up(account);
}

static bool lives(const struct process *process)
{
    return process->was_read && process->state != 'Z';
}

/* The first speaks for the rank, unless a later one runs or waits for a disk. */
static bool is_more_telling(const struct process *process, char state)
{
    return state == 'X' || (state != 'R' && (process->state == 'R' || process->state == 'D'));
}

static void list_process(struct rank_reading *reading, const struct process *process, uint64_t pss)
{
    reading->processes =
        xreallocarray(reading->processes, reading->process_count + 1, sizeof *reading->processes);
    struct dss_proc_stats *stats = &reading->processes[reading->process_count++];
    process_describe(process, stats);
    stats->name = reading->total.name;
    stats->program = reading->total.program;
    stats->sample_time = reading->total.sample_time;
    stats->pss = pss;
}

static void describe_member(const struct process *process, uint32_t wants,
                            struct rank_reading *reading)
{
    struct dss_proc_stats *total = &reading->total;
    uint64_t pss = wants & PROBE_PSS ? process_read_pss(process) : 0;
    if (!total->command)
        total->command = xstrdup(process->stat.command);
    if (is_more_telling(process, total->state)) {
        total->state = process->state;
        total->priority = process->stat.priority;
        total->last_cpu = process->stat.last_cpu;
    }
    total->rss += process->rss;
    total->pss += pss;
    total->virtual_size += process->virtual_size;
    reading->threads += process->stat.threads;
    if (wants & PROBE_PROCESSES)
        list_process(reading, process, pss);
}

void account_describe(struct account *account, uint32_t wants, struct rank_reading *reading)
{
    struct dss_proc_stats *total = &reading->total;
    const struct rank_use *use = &account->use;
    gettimeofday(&total->sample_time, NULL);
    total->state = 'X';
    for (const struct member *each = account->members; each; each = each->next)
        if (lives(&each->process))
            describe_member(&each->process, wants, reading);
    if (!total->command)
        total->command = xstrdup(basename(reading->executable));
    total->cpu_seconds = use->cpu_seconds;
    total->cpu_percent = rate_update(&account->rate, procfs_uptime(), use->cpu_seconds);
    total->peak_rss = use->peak_rss;
    total->peak_virtual_size = account->peak_virtual_size;
    total->read_bytes = use->read_bytes;
    total->written_bytes = use->written_bytes;
    reading->most_cpu_seconds = use->most_cpu_seconds;
    reading->most_rss = use->most_rss;
    reading->most_virtual_size = use->most_virtual_size;
}

pid_t account_busiest(const struct account *account)
{
    const struct process *best = NULL;
    for (const struct member *each = account->members; each; each = each->next)
        if (lives(&each->process) && (!best || each->process.cpu_seconds > best->cpu_seconds))
            best = &each->process;
    return best ? best->pid : 0;
}
