#include "plugins/event/report/measures.h"

#include <math.h>
#include <stdlib.h>

#define MIB (1024.0 * 1024)
#define TRIVIAL_SHARE_OF_WALLTIME 0.05

const struct measure_info measures[MEASURES] = {
    [WALLTIME] = {"walltime", "wall time", true},
    [CPUT] = {"cput", "CPU time", true},
    [MAX_RSS] = {"max_rss", "peak memory", false},
    [READ_BYTES] = {"read_bytes", "read", false},
    [WRITTEN_BYTES] = {"written_bytes", "written", false},
};

static const struct outlier_rule rules[] = {
    {"memory", "most memory", MAX_RSS, 1.5, 32 * MIB},
    {"idle", "idle", CPUT, 0.25, 0.25},
    {"busy", "most CPU", CPUT, 1.5, 0.25},
    {"slow", "ran longest", WALLTIME, 1.5, 1},
    {"reads", "read most", READ_BYTES, 2, 64 * MIB},
    {"writes", "wrote most", WRITTEN_BYTES, 2, 64 * MIB},
};

double rank_measure(const struct rank_record *rank, enum measure measure)
{
    const double values[MEASURES] = {
        [WALLTIME] = rank->exit.walltime,
        [CPUT] = rank->exit.cput,
        [MAX_RSS] = (double)rank->exit.max_rss,
        [READ_BYTES] = (double)rank->exit.read_bytes,
        [WRITTEN_BYTES] = (double)rank->exit.written_bytes,
    };
    return rank_is_measured(rank) ? values[measure] : NAN;
}

static int compare_numbers(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static struct spread spread_of_values(double *values, size_t count)
{
    if (count == 0)
        return (struct spread){NAN, NAN, NAN, NAN, NAN, NAN};
    qsort(values, count, sizeof *values, compare_numbers);
    struct spread spread = {.least = values[0],
                            .most = values[count - 1],
                            .lower_median = values[(count - 1) / 2],
                            .upper_median = values[count / 2]};
    spread.median = (spread.lower_median + spread.upper_median) / 2;
    for (size_t i = 0; i < count; i++)
        spread.total += values[i];
    return spread;
}

struct spread spread_of(const struct job_record *first, const struct job_record *end,
                        enum measure measure)
{
    double *values = NULL;
    size_t count = 0;
    for (const struct job_record *job = first; job != end; job = job->hh.next) {
        values = xreallocarray(values, count + job->size + 1, sizeof *values);
        FOREACH_RANK (job, rank)
            if (rank_is_measured(rank))
                values[count++] = rank_measure(rank, measure);
    }
    struct spread spread = spread_of_values(values, count);
    free(values);
    return spread;
}

static bool stands_out(const struct outlier *candidate, double usual_walltime)
{
    const struct outlier_rule *rule = candidate->rule;
    double margin = rule->margin, bound = rule->factor * candidate->median;
    if (measures[rule->measure].is_time)
        margin = fmax(margin, TRIVIAL_SHARE_OF_WALLTIME * usual_walltime);
    if (rule->factor > 1)
        return candidate->value > fmax(bound, candidate->median + margin);
    /* One that ended early did not sit idle. */
    return candidate->value < fmin(bound, candidate->median - margin) &&
           candidate->rank->exit.walltime > usual_walltime * rule->factor;
}

static void apply_rule(struct outliers *found, const struct outlier_rule *rule,
                       const struct job_record *job, double usual_walltime)
{
    /* The far median, so that one of two ranks can stand out. */
    struct spread spread = spread_of(job, job->hh.next, rule->measure);
    double median = rule->factor > 1 ? spread.lower_median : spread.upper_median;
    FOREACH_RANK (job, rank) {
        struct outlier candidate = {rule, rank, rank_measure(rank, rule->measure), median};
        if (!stands_out(&candidate, usual_walltime))
            continue;
        found->items = xreallocarray(found->items, found->count + 1, sizeof candidate);
        found->items[found->count++] = candidate;
    }
}

static int compare_outliers(const void *left, const void *right)
{
    const struct outlier *a = left, *b = right;
    if (a->rule != b->rule)
        return a->rule < b->rule ? -1 : 1;
    double distance_a = fabs(a->value - a->median), distance_b = fabs(b->value - b->median);
    return compare_numbers(&distance_b, &distance_a);
}

struct outliers outliers_find(const struct record *record)
{
    struct outliers found = {0};
    FOREACH_JOB (record, job) {
        double usual_walltime = spread_of(job, job->hh.next, WALLTIME).median;
        for (size_t i = 0; i < ARRAY_LEN(rules); i++)
            apply_rule(&found, &rules[i], job, usual_walltime);
    }
    if (found.items)
        qsort(found.items, found.count, sizeof *found.items, compare_outliers);
    return found;
}
