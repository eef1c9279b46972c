/* --report: a few lines, whatever the size of the job. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "opal/util/size.h"
#include "opal/util/text.h"
#include "plugins/event/report/formats.h"
#include "plugins/event/report/measures.h"

enum { MOST_NAMED = 3, COMMAND_WIDTH = 64, HOST_WIDTH = 64, CAUSE_WIDTH = 240 };

struct cell {
    char text[32];
};

static struct cell describe_time(double seconds)
{
    struct cell cell;
    long whole = lround(seconds);
    if (seconds < 99.95)
        snprintf(cell.text, sizeof cell.text, "%.*f s",
                 seconds < 1    ? 3
                 : seconds < 10 ? 2
                                : 1,
                 seconds);
    else
        snprintf(cell.text, sizeof cell.text, "%ld:%02ld:%02ld", whole / 3600, whole / 60 % 60,
                 whole % 60);
    return cell;
}

static struct cell describe(enum measure measure, double value)
{
    if (measures[measure].is_time)
        return describe_time(value);
    struct cell cell;
    snprintf(cell.text, sizeof cell.text, "%s", size_describe(value).text);
    return cell;
}

static const char *plural(size_t count)
{
    return count == 1 ? "" : "s";
}

static void print_title(FILE *out, const char *title)
{
    fprintf(out, "  %-13s", title);
}

/* Cuts it between characters. */
static void print_text(FILE *out, const char *text, size_t width)
{
    char printable[CAUSE_WIDTH + 16];
    size_t length = strlen(text_printable(printable, sizeof printable, text));
    bool is_cut = length > width;
    if (is_cut)
        for (length = width; length > 0 && (printable[length] & 0xc0) == 0x80;)
            length--;
    fprintf(out, "%.*s%s", (int)length, printable, is_cut ? "..." : "");
}

static void print_rank(FILE *out, const struct record *record, const struct rank_record *rank)
{
    fprintf(out, "rank %u", rank->number);
    if (rank->job != record->jobs)
        fprintf(out, " of job %u", rank->job->id);
    if (rank->host) {
        fputs(" on ", out);
        print_text(out, rank->host, HOST_WIDTH);
    }
}

static void print_rest(FILE *out, size_t count)
{
    if (count <= MOST_NAMED)
        return;
    print_title(out, "");
    fprintf(out, "and %zu more\n", count - MOST_NAMED);
}

static void print_heading(FILE *out, const struct record *record)
{
    const struct job_record *job = record->jobs;
    char *command = strv_join(&job->command, " ");
    fputs(*command ? "Job report: " : "Job report", out);
    print_text(out, command, COMMAND_WIDTH);
    free(command);
    putc('\n', out);
    print_title(out, "status");
    fprintf(out, "exit %d after %s\n", job->end.status, describe_time(job->end.walltime).text);
    if (job->cause) {
        print_title(out, "cause");
        print_text(out, job->cause, CAUSE_WIDTH);
        putc('\n', out);
    }
}

static void print_census(FILE *out, const struct record *record)
{
    static const char *const words[OUTCOMES] = {[RANK_FAILED] = "failed",
                                                [RANK_STOPPED] = "stopped",
                                                [RANK_LOST] = "lost",
                                                [RANK_NOT_STARTED] = "not started"};
    size_t counts[OUTCOMES] = {0}, spawned = HASH_COUNT(record->jobs) - 1;
    FOREACH_JOB (record, job)
        FOREACH_RANK (job, rank)
            counts[rank_outcome(rank)]++;
    print_title(out, "ranks");
    if (record->rank_count == 0)
        fputs("none started", out);
    else
        fprintf(out, "%zu on %zu host%s", record->rank_count, record->hosts.count,
                plural(record->hosts.count));
    if (spawned > 0)
        fprintf(out, ", %zu of them in %zu spawned job%s", record->rank_count - record->jobs->size,
                spawned, plural(spawned));
    for (enum outcome outcome = RANK_FAILED; outcome < OUTCOMES; outcome++)
        if (counts[outcome] > 0)
            fprintf(out, "; %zu %s", counts[outcome], words[outcome]);
    putc('\n', out);
}

static void print_spreads(FILE *out, const struct record *record)
{
    static const char row[] = "  %-11s %10s %10s %10s %10s\n";
    for (enum measure measure = 0; measure < MEASURES; measure++) {
        struct spread spread = spread_of(record->jobs, NULL, measure);
        if (isnan(spread.total))
            return;
        if (measure == 0)
            fprintf(out, row, "", "least", "median", "most", "sum");
        fprintf(out, row, measures[measure].title, describe(measure, spread.least).text,
                describe(measure, spread.median).text, describe(measure, spread.most).text,
                describe(measure, spread.total).text);
    }
}

static void print_exit(FILE *out, const struct orted_rank_exit *exit)
{
    const char *signal = exit->signal ? sigabbrev_np(exit->signal) : NULL;
    if (exit->is_out_of_memory)
        fputs(": out of memory", out);
    else if (signal)
        fprintf(out, ": SIG%s", signal);
    else if (exit->status >= 0)
        fprintf(out, ": exit %d", exit->status);
}

static void print_ranks_with(FILE *out, const struct record *record, enum outcome outcome,
                             const char *title)
{
    size_t count = 0;
    FOREACH_JOB (record, job)
        FOREACH_RANK (job, rank) {
            if (rank_outcome(rank) != outcome || ++count > MOST_NAMED)
                continue;
            print_title(out, count == 1 ? title : "");
            print_rank(out, record, rank);
            print_exit(out, &rank->exit);
            putc('\n', out);
        }
    print_rest(out, count);
}

static void print_outlier(FILE *out, const struct record *record, const struct outlier *outlier)
{
    enum measure measure = outlier->rule->measure;
    print_rank(out, record, outlier->rank);
    fprintf(out, ": %s%s, against a typical %s\n", describe(measure, outlier->value).text,
            measure == CPUT ? " of CPU" : "", describe(measure, outlier->median).text);
}

static void print_outliers(FILE *out, const struct record *record)
{
    struct outliers all = outliers_find(record);
    size_t count = 0;
    for (size_t i = 0; i < all.count; i++) {
        const struct outlier *outlier = &all.items[i];
        if (++count <= MOST_NAMED) {
            print_title(out, count == 1 ? outlier->rule->title : "");
            print_outlier(out, record, outlier);
        }
        if (i + 1 == all.count || outlier[1].rule != outlier->rule) {
            print_rest(out, count);
            count = 0;
        }
    }
    free(all.items);
}

void table_print(FILE *out, const struct record *record)
{
    print_heading(out, record);
    print_census(out, record);
    print_spreads(out, record);
    print_ranks_with(out, record, RANK_FAILED, "failed");
    print_ranks_with(out, record, RANK_LOST, "lost");
    print_outliers(out, record);
}
