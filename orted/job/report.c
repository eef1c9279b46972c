#include "orted/job/report.h"

#include <sys/wait.h>

#include "opal/proc/reap.h"
#include "opal/util/size.h"

/* clang-format off */
const struct dss_record rank_report_record = DSS_RECORD(struct rank_report,
    DSS_FIELD(struct rank_report, rank, DSS_RANK),
    DSS_FIELD(struct rank_report, pid, DSS_PID),
    DSS_FIELD(struct rank_report, event, DSS_BYTE),
    DSS_FIELD(struct rank_report, wireup, DSS_BYTE),
    DSS_FIELD(struct rank_report, joins, DSS_UINT32),
    DSS_FIELD(struct rank_report, code, DSS_STATUS),
    DSS_FIELD(struct rank_report, seconds, DSS_DOUBLE),
    DSS_FIELD(struct rank_report, text, DSS_STRING),
    DSS_FIELD(struct rank_report, node_cpus, DSS_STRING),
    DSS_FIELD(struct rank_report, use.cpu_seconds, DSS_DOUBLE),
    DSS_FIELD(struct rank_report, use.peak_rss, DSS_UINT64),
    DSS_FIELD(struct rank_report, use.read_bytes, DSS_UINT64),
    DSS_FIELD(struct rank_report, use.written_bytes, DSS_UINT64),
    DSS_FIELD(struct rank_report, use.most_cpu_seconds, DSS_DOUBLE),
    DSS_FIELD(struct rank_report, use.most_rss, DSS_UINT64),
    DSS_FIELD(struct rank_report, use.most_virtual_size, DSS_UINT64),
    DSS_FIELD(struct rank_report, is_out_of_memory, DSS_BOOL),
    DSS_FIELD(struct rank_report, memory_limit, DSS_UINT64));
/* clang-format on */

bool report_ends_rank(const struct rank_report *report)
{
    return report->event >= RANK_EXITED;
}

static const char *host_of(const struct job *job, const struct rank_report *report)
{
    return job_node_name(job, job->node_of[report->rank]);
}

/* Puts the rank before, and the time after, what `words` says that it did. */
static void name_rank(const struct job *job, const struct rank_report *report, struct error *words)
{
    error_set(words, "rank %u (pid %d on %s) %s after %.1f s", report->rank, report->pid,
              host_of(job, report), words->text, report->seconds);
}

/* The kernel enforces these by failing a call, so the program's own error may be their doing. */
static void mention_limit(const struct job *job, enum resource resource, struct error *words)
{
    const struct limits *limits = &job->plan.spec.limits;
    if (limits_have(limits, resource))
        error_set(words, "%s, under a %s limit of %s", words->text, resource_name(resource),
                  size_describe(limits->of[resource]).text);
}

static void describe_failed_exit(const struct job *job, const struct rank_report *report,
                                 struct error *words)
{
    error_set(words, "%s", status_describe(report->code).text);
    name_rank(job, report, words);
    if (report->is_out_of_memory) {
        error_set(words,
                  "%s: the kernel was out of memory, and killed %s at %s (the limit there is %s)",
                  words->text, WIFSIGNALED(report->code) ? "it" : "one of its processes",
                  size_describe((double)report->use.most_rss).text,
                  size_describe((double)report->memory_limit).text);
        return;
    }
    mention_limit(job, RESOURCE_PVMEM, words);
    mention_limit(job, RESOURCE_FILE, words);
}

int report_judge(const struct job *job, const struct rank_report *report, struct error *words)
{
    switch (report->event) {
    case RANK_ABORTED:
        error_set(words, "aborted the job with code %d", report->code);
        name_rank(job, report, words);
        if (report->text)
            error_set(words, "%s: %s", words->text, report->text);
        return report->code & 0xff ? report->code & 0xff : 1;
    case RANK_EXITED:
        if (report->code == 0)
            return 0;
        describe_failed_exit(job, report, words);
        return status_to_code(report->code);
    case RANK_NOT_STARTED:
        error_set(words, "cannot start rank %u on %s: %s", report->rank, host_of(job, report),
                  report->text);
        return report->code;
    case RANK_UNKILLABLE:
        error_set(words, "cannot be killed, and is left behind");
        name_rank(job, report, words);
        return EXIT_RUNTIME;
    default:
        return 0;
    }
}

const char *report_missed_call(const struct rank_report *report)
{
    return report->wireup == WIREUP_JOINED ? "MPI_Finalize"
           : report->joins                 ? "MPI_Init again"
                                           : "MPI_Init";
}

void report_describe_desertion(const struct job *job, const struct rank_report *report,
                               struct error *words)
{
    error_set(words, "%s", status_describe(report->code).text);
    name_rank(job, report, words);
    error_set(words, "%s without calling %s, and the others would wait for it", words->text,
              report_missed_call(report));
}
