#include "orted/job/usage.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/param.h>

#include "opal/proc/reap.h"
#include "opal/util/size.h"
#include "orted/job/settings.h"

struct rank_usage {
    double of[RESOURCE_VMEM + 1]; /* the kernel enforces the other resources, or a timer */
    double rss;
};

static bool is_summed(enum resource resource)
{
    return resource != RESOURCE_PCPUT && resource != RESOURCE_PMEM;
}

static const struct limits *limits_of(const struct usage *usage)
{
    return &usage->job->plan.spec.limits;
}

void usage_init(struct usage *usage, const struct job *job)
{
    *usage = (struct usage){.job = job};
    if (!limits_need_samples(limits_of(usage)))
        return;
    usage->ranks = xcalloc(job->size, sizeof *usage->ranks);
    usage->cpu_factors = xcalloc(job->plan.map.node_count, sizeof(double));
    for (uint32_t node = 0; node < job->plan.map.node_count; node++)
        usage->cpu_factors[node] = setting_factor("cputmult", job_node_name(job, node));
}

void usage_clear(struct usage *usage)
{
    free(usage->ranks);
    free(usage->cpu_factors);
}

/* A reading may have been overtaken by the rank's end, so nothing here falls. */
static void note_peaks(struct usage *usage, uint32_t rank, struct rank_use use)
{
    double *of = usage->ranks[rank].of, factor = usage->cpu_factors[usage->job->node_of[rank]];
    double cpu_seconds = MAX(of[RESOURCE_CPUT], use.cpu_seconds * factor);
    usage->cpu_seconds += cpu_seconds - of[RESOURCE_CPUT];
    of[RESOURCE_CPUT] = cpu_seconds;
    of[RESOURCE_PCPUT] = MAX(of[RESOURCE_PCPUT], use.most_cpu_seconds * factor);
    of[RESOURCE_PMEM] = MAX(of[RESOURCE_PMEM], (double)use.most_rss);
}

void usage_note_reading(struct usage *usage, const struct rank_reading *reading)
{
    const struct dss_proc_stats *total = &reading->total;
    if (!usage->ranks || total->name.rank >= usage->job->size)
        return;
    note_peaks(usage, total->name.rank,
               (struct rank_use){.cpu_seconds = total->cpu_seconds,
                                 .most_cpu_seconds = reading->most_cpu_seconds,
                                 .most_rss = reading->most_rss});
    struct rank_usage *rank = &usage->ranks[total->name.rank];
    rank->rss = (double)total->rss;
    rank->of[RESOURCE_MEM] = (double)total->pss;
    rank->of[RESOURCE_VMEM] = (double)total->virtual_size;
}

static struct excess measure(const struct usage *usage, enum resource resource)
{
    struct excess excess = {.resource = resource};
    for (uint32_t rank = 0; rank < usage->job->size; rank++) {
        double use = usage->ranks[rank].of[resource];
        excess.use = is_summed(resource) ? excess.use + use : MAX(excess.use, use);
        if (use > excess.rank_use) {
            excess.rank = rank;
            excess.rank_use = use;
        }
    }
    return excess;
}

static bool passes(const struct usage *usage, enum resource resource, double use)
{
    return limits_have(limits_of(usage), resource) && use > limits_of(usage)->of[resource];
}

/* A shell passes on the signal that killed its command as its own status. */
static bool was_stopped_by_kernel(const struct usage *usage, const struct rank_report *report,
                                  enum resource resource, int signal)
{
    return limits_have(limits_of(usage), resource) && status_to_code(report->code) == 128 + signal;
}

bool usage_note_exit(struct usage *usage, const struct rank_report *report, struct excess *excess)
{
    if (!usage->ranks || !report_ends_rank(report))
        return false;
    struct rank_usage *rank = &usage->ranks[report->rank];
    note_peaks(usage, report->rank, report->use);
    rank->rss = rank->of[RESOURCE_MEM] = rank->of[RESOURCE_VMEM] = 0;
    if (report->event != RANK_EXITED)
        return false;

    double cpu_seconds = rank->of[RESOURCE_PCPUT], rss = rank->of[RESOURCE_PMEM];
    double size = (double)MAX(report->use.most_virtual_size, report->use.most_rss);
    if (was_stopped_by_kernel(usage, report, RESOURCE_PCPUT, SIGXCPU) ||
        passes(usage, RESOURCE_PCPUT, cpu_seconds))
        *excess = (struct excess){RESOURCE_PCPUT, cpu_seconds, report->rank, cpu_seconds};
    else if (was_stopped_by_kernel(usage, report, RESOURCE_FILE, SIGXFSZ))
        *excess =
            (struct excess){RESOURCE_FILE, limits_of(usage)->of[RESOURCE_FILE], report->rank, 0};
    else if (passes(usage, RESOURCE_PMEM, rss))
        *excess = (struct excess){RESOURCE_PMEM, rss, report->rank, rss};
    else if (passes(usage, RESOURCE_MEM, rss))
        *excess = (struct excess){RESOURCE_MEM, rss, report->rank, rss};
    else if (passes(usage, RESOURCE_VMEM, size))
        *excess = (struct excess){RESOURCE_VMEM, size, report->rank, size};
    else if (passes(usage, RESOURCE_CPUT, usage->cpu_seconds))
        *excess = measure(usage, RESOURCE_CPUT);
    else
        return false;
    return true;
}

static double sum_rss(const struct usage *usage)
{
    double sum = 0;
    for (uint32_t rank = 0; usage->ranks && rank < usage->job->size; rank++)
        sum += usage->ranks[rank].rss;
    return sum;
}

double usage_pressure(const struct usage *usage, struct excess *excess)
{
    const struct limits *limits = limits_of(usage);
    double pressure = 0;
    for (enum resource resource = 0; resource <= RESOURCE_VMEM; resource++) {
        if (!limits_have(limits, resource))
            continue;
        struct excess found = measure(usage, resource);
        double share = found.use / limits->of[resource];
        if (resource == RESOURCE_MEM && found.use == 0) /* no PSS was read */
            share = MIN(sum_rss(usage) / limits->of[resource], 1);
        if (share > pressure) {
            pressure = share;
            *excess = found;
        }
    }
    return pressure;
}

bool usage_needs_pss(const struct usage *usage)
{
    return passes(usage, RESOURCE_MEM, sum_rss(usage));
}

static struct size_text describe_amount(enum resource resource, double amount)
{
    struct size_text words = size_describe(amount);
    if (resource_is_time(resource))
        snprintf(words.text, sizeof words.text, "%.*f s", amount == (double)(long)amount ? 0 : 2,
                 amount);
    return words;
}

void excess_describe(const struct job *job, const struct excess *excess, struct error *words)
{
    enum resource resource = excess->resource;
    const char *host = job_node_name(job, job->node_of[excess->rank]);
    struct size_text use = describe_amount(resource, excess->use);
    error_set(words, "%s job passed its %s limit of %s",
              job->plan.spec.parent ? "a spawned" : "the", resource_name(resource),
              describe_amount(resource, job->plan.spec.limits.of[resource]).text);
    if (resource == RESOURCE_WALLTIME)
        error_set(words, "%s: it has run for %s", words->text, use.text);
    else if (resource == RESOURCE_FILE)
        error_set(words, "%s: rank %u on %s tried to write past %s", words->text, excess->rank,
                  host, use.text);
    else if (!is_summed(resource))
        error_set(words, "%s: a process of rank %u on %s used %s", words->text, excess->rank, host,
                  use.text);
    else
        error_set(words, "%s: it used %s, and the largest, rank %u on %s, used %s", words->text,
                  use.text, excess->rank, host, describe_amount(resource, excess->rank_use).text);
}
