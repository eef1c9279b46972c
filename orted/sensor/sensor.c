#include "orted/sensor/sensor.h"

#include <stdlib.h>
#include <string.h>
#include <utlist.h>

#include "opal/event/loop.h"
#include "opal/proc/mark.h"
#include "opal/proc/memory.h"
#include "opal/proc/procfs.h"
#include "opal/proc/reap.h"
#include "opal/util/text.h"
#include "orted/sensor/account.h"
#include "orted/sensor/oom.h"

#define CROWD 512
#define CROWD_REST 20

struct sensor {
    const struct job *job;
    const struct pstat_component *pstat;
    uint64_t first_mark;
    const char *cgroup;
    struct account *accounts; /* by local index; one without a component has not started */
    struct sensor *prev, *next;
};

static struct sensor *sensors;
static pid_t newest_pid;

static struct account *account_at(const struct sensor *sensor, uint64_t index)
{
    bool exists = index < sensor->job->local_count && sensor->accounts[index].pstat;
    return exists ? &sensor->accounts[index] : NULL;
}

static struct account *find_by_cgroup(const struct sensor *sensor, pid_t pid)
{
    char *group = sensor->cgroup ? sensor->pstat->find_group(pid) : NULL;
    const char *rest =
        group && text_starts_with(group, sensor->cgroup) ? group + strlen(sensor->cgroup) : "";
    struct account *account = *rest == '/' ? account_at(sensor, strtoul(rest + 1, NULL, 10)) : NULL;
    free(group);
    return account;
}

/* Its cgroup tells whose an orphan is, even if it has changed its mark. */
static struct account *find_owner(pid_t orphan)
{
    uint64_t mark = mark_of(orphan);
    struct account *account = NULL;
    for (const struct sensor *each = sensors; each && !account; each = each->next)
        account = account_at(each, mark - each->first_mark);
    for (const struct sensor *each = sensors; each && !account; each = each->next)
        account = find_by_cgroup(each, orphan);
    return account;
}

static void adopt_if_orphan(void *arg, pid_t child)
{
    struct account *owner =
        account_holding(child) || reap_is_watched(child) ? NULL : find_owner(child);
    if (owner)
        account_add(owner, child);
}

static void on_zombie(pid_t child, const struct rusage *usage)
{
    if (account_on_zombie(child, usage))
        return;
    adopt_if_orphan(NULL, child);
    account_on_zombie(child, usage);
}

struct sensor *sensor_create(const struct job *job, const struct pstat_component *pstat,
                             uint64_t first_mark, const char *cgroup)
{
    struct sensor *sensor = xmalloc(sizeof *sensor);
    *sensor = (struct sensor){.job = job,
                              .pstat = pstat,
                              .first_mark = first_mark,
                              .cgroup = cgroup,
                              .accounts = xcalloc(job->local_count, sizeof *sensor->accounts)};
    if (!sensors) {
        reap_observe(on_zombie);
        oom_start_watching();
    }
    DL_APPEND(sensors, sensor);
    return sensor;
}

void sensor_destroy(struct sensor *sensor)
{
    if (!sensor)
        return;
    DL_DELETE(sensors, sensor);
    if (!sensors) {
        reap_observe(NULL);
        oom_stop_watching();
    }
    for (uint32_t i = 0; i < sensor->job->local_count; i++)
        account_clear(&sensor->accounts[i]);
    free(sensor->accounts);
    free(sensor);
}

void sensor_on_start(struct sensor *sensor, uint32_t local_index, pid_t pid, double age)
{
    struct account *account = &sensor->accounts[local_index];
    *account = (struct account){
        .pstat = sensor->pstat,
        .cgroup = sensor->cgroup ? xasprintf("%s/%u", sensor->cgroup, local_index) : NULL,
        .is_exact = sensor->job->plan.spec.is_accounted,
        .rate = {.since = procfs_uptime() - age}};
    account_add_rank(account, pid);
}

static void adopt_orphans(void)
{
    procfs_list_own_children(adopt_if_orphan, NULL);
}

/* The list has all ranks in it, so reading it at the end of each of thousands would be quadratic.
 */
static void adopt_orphans_if_affordable(const struct sensor *sensor)
{
    static double next_time;
    double start = loop_now();
    if (sensor->job->local_count > CROWD && start < next_time)
        return;
    adopt_orphans();
    next_time = start + (loop_now() - start) * CROWD_REST;
}

void sensor_on_exit(struct sensor *sensor, uint32_t local_index, struct rank_report *report)
{
    struct account *account = &sensor->accounts[local_index];
    if (account->is_exact)
        adopt_orphans_if_affordable(sensor);
    if (account->is_exact || !account->members)
        account_update(account, 0);
    report->use = account->use;
    report->is_out_of_memory =
        oom_explains(report->pid, report->code, report->seconds, account->reaped_peak_rss);
    if (report->is_out_of_memory)
        report->memory_limit = memory_limit();
}

void sensors_begin_sweep(void)
{
    char *text = procfs_read("/proc/sys/kernel/ns_last_pid");
    newest_pid = text ? (pid_t)strtol(text, NULL, 10) : 0;
    free(text);
    adopt_orphans();
}

void sensor_read(struct sensor *sensor, uint32_t local_index, uint32_t wants,
                 struct rank_reading *reading)
{
    struct account *account = account_at(sensor, local_index);
    if (!account)
        return;
    account_update(account, newest_pid);
    account_describe(account, wants, reading);
}

pid_t sensors_find_busiest(struct dss_proc_name rank)
{
    const struct sensor *sensor;
    uint32_t index;
    DL_SEARCH_SCALAR(sensors, sensor, job->plan.id, rank.job);
    if (!sensor || !job_find_local(sensor->job, rank.rank, &index) || !account_at(sensor, index))
        return 0;
    account_update(&sensor->accounts[index], 0);
    return account_busiest(&sensor->accounts[index]);
}
