/* A Slurm allocation. A slot is one of its tasks.
 *
 * Slurm lists counts in the order of the nodes, with repeats folded: "2(x3),1" is 2, 2, 2, 1. */
#include <string.h>

#include "opal/util/strv.h"
#include "opal/util/text.h"
#include "orted/ras.h"
#include "plugins/ras/variable.h"

#define TASKS "SLURM_TASKS_PER_NODE"
#define CPUS "SLURM_JOB_CPUS_PER_NODE"
#define CPUS_PER_TASK "SLURM_CPUS_PER_TASK"

/* Higher ids mark the batch script and the shell of salloc, which keep the job's task counts. */
#define LAST_ORDINARY_STEP 0xfffffff0

static const char *nodes_variable(void)
{
    return variable_get("SLURM_JOB_NODELIST") ? "SLURM_JOB_NODELIST" : "SLURM_NODELIST";
}

static bool probe(void)
{
    return variable_get(nodes_variable()) != NULL;
}

static bool inside_step(void)
{
    uint32_t id;
    const char *step = variable_get("SLURM_STEP_ID");
    return step && text_to_number(step, 0, LAST_ORDINARY_STEP, &id);
}

/* Inside a step, such as `srun --pty bash`, the task counts are those of the step, while the
 * nodes and CPUs are still those of the job. */
static bool slots_come_from_cpus(void)
{
    return variable_get(CPUS) && (inside_step() || !variable_get(TASKS));
}

/* Reads "COUNT" or "COUNT(xNODES)". */
static bool read_run(char *text, uint32_t *count, uint32_t *nodes)
{
    char *repeat = strstr(text, "(x");
    *nodes = 1;
    if (repeat) {
        char *last = repeat + strlen(repeat) - 1;
        if (*last != ')')
            return false;
        *repeat = *last = '\0';
        if (!text_to_number(repeat + 2, 1, HOSTLIST_MAX_HOSTS, nodes))
            return false;
    }
    return text_to_number(text, 1, HOSTLIST_MAX_SLOTS, count);
}

/* Makes each host's count its slots. */
static bool read_counts(struct hostlist *hosts, const char *variable, struct error *err)
{
    char shown[80];
    const char *text = variable_get(variable);
    if (!text)
        return error_set(err, "%s is set, but neither " TASKS " nor " CPUS " is", nodes_variable());
    struct strv runs = {0};
    strv_split(&runs, text, ",");
    bool ok = true;
    size_t done = 0;
    for (size_t i = 0; ok && i < runs.count; i++) {
        uint32_t count, nodes;
        ok = read_run(runs.items[i], &count, &nodes);
        for (size_t k = done; ok && k < done + nodes && k < hosts->count; k++)
            hosts->hosts[k].slots = count;
        done += nodes;
    }
    strv_clear(&runs);
    text_printable(shown, sizeof shown, text);
    if (!ok)
        return error_set(err, "%s=%s is not a list of counts such as 2(x3),1", variable, shown);
    if (done != hosts->count)
        return error_set(err, "%s=%s is for %zu nodes, but %s has %zu", variable, shown, done,
                         nodes_variable(), hosts->count);
    return true;
}

/* A step may ask for larger tasks than some of the job's nodes can hold. */
static void divide_cpus_into_slots(struct host *host)
{
    if (host->cpus_per_slot > host->slots)
        host->cpus_per_slot = host->slots;
    if (host->cpus_per_slot)
        host->slots /= host->cpus_per_slot;
}

static bool read_nodes(struct hostlist *hosts, struct error *err)
{
    struct error cause;
    const char *nodes = variable_get(nodes_variable());
    if (!nodes)
        return error_set(err, "SLURM_JOB_NODELIST is not set");
    return hostlist_parse(hosts, nodes, &cause) ||
           error_set(err, "%s: %s", nodes_variable(), cause.text);
}

static bool read_allocation(struct hostlist *hosts, struct error *err)
{
    bool from_cpus = slots_come_from_cpus();
    const char *counts = from_cpus ? CPUS : TASKS;
    const char *task_size = variable_get(CPUS_PER_TASK);
    uint32_t cpus_per_task = 0;
    if (!read_nodes(hosts, err) || !read_counts(hosts, counts, err))
        return false;
    if (task_size && !host_parse_count(CPUS_PER_TASK, task_size, &cpus_per_task, err))
        return false;
    for (size_t i = 0; i < hosts->count; i++) {
        hosts->hosts[i].cpus_per_slot = cpus_per_task;
        if (from_cpus)
            divide_cpus_into_slots(&hosts->hosts[i]);
    }
    char shown[80];
    text_printable(shown, sizeof shown, variable_get(counts));
    hosts->origin = task_size
                        ? xasprintf("%s=%s with " CPUS_PER_TASK "=%s", counts, shown, task_size)
                        : xasprintf("%s=%s", counts, shown);
    return true;
}

const struct ras_component ras_slurm_component = {
    .base = {"slurm", RAS_INTERFACE_VERSION, .priority = 60, .probe = probe},
    .read = read_allocation,
};
