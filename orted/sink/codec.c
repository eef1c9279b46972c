#include "orted/sink/codec.h"

#include "orted/job/spec.h"
#include "orted/proto/inspect.h"

/* clang-format off */
static const struct dss_record head = DSS_RECORD(struct orted_event,
    DSS_FIELD(struct orted_event, type, DSS_BYTE),
    DSS_FIELD(struct orted_event, time, DSS_DOUBLE),
    DSS_FIELD(struct orted_event, job, DSS_JOB_ID),
    DSS_FIELD(struct orted_event, host, DSS_STRING),
    DSS_FIELD(struct orted_event, text, DSS_STRING));

static const struct dss_record job_start = DSS_RECORD(struct orted_job_start,
    DSS_FIELD(struct orted_job_start, size, DSS_UINT32),
    DSS_FIELD(struct orted_job_start, parent, DSS_JOB_ID),
    DSS_FIELD(struct orted_job_start, submitter, DSS_PID),
    DSS_STRV(struct orted_job_start, command),
    DSS_STRV(struct orted_job_start, hosts));

static const struct dss_record rank_start = DSS_RECORD(struct orted_rank_start,
    DSS_FIELD(struct orted_rank_start, rank, DSS_RANK),
    DSS_FIELD(struct orted_rank_start, program, DSS_UINT32),
    DSS_FIELD(struct orted_rank_start, pid, DSS_PID),
    DSS_FIELD(struct orted_rank_start, cpus, DSS_STRING),
    DSS_FIELD(struct orted_rank_start, node_cpus, DSS_STRING));

static const struct dss_record rank_exit = DSS_RECORD(struct orted_rank_exit,
    DSS_FIELD(struct orted_rank_exit, rank, DSS_RANK),
    DSS_FIELD(struct orted_rank_exit, program, DSS_UINT32),
    DSS_FIELD(struct orted_rank_exit, pid, DSS_PID),
    DSS_FIELD(struct orted_rank_exit, status, DSS_STATUS),
    DSS_FIELD(struct orted_rank_exit, signal, DSS_INT32),
    DSS_FIELD(struct orted_rank_exit, is_out_of_memory, DSS_BOOL),
    DSS_FIELD(struct orted_rank_exit, walltime, DSS_DOUBLE),
    DSS_FIELD(struct orted_rank_exit, cput, DSS_DOUBLE),
    DSS_FIELD(struct orted_rank_exit, max_rss, DSS_UINT64),
    DSS_FIELD(struct orted_rank_exit, read_bytes, DSS_UINT64),
    DSS_FIELD(struct orted_rank_exit, written_bytes, DSS_UINT64));

static const struct dss_record sample = DSS_RECORD(struct orted_sample,
    DSS_FIELD(struct orted_sample, total, DSS_PROC_STATS),
    DSS_FIELD(struct orted_sample, thread_count, DSS_UINT32),
    DSS_ARRAY(struct orted_sample, processes, process_count, DSS_PROC_STATS));

static const struct dss_record limit_exceeded = DSS_RECORD(struct orted_limit_exceeded,
    DSS_FIELD(struct orted_limit_exceeded, resource, DSS_STRING),
    DSS_FIELD(struct orted_limit_exceeded, use, DSS_DOUBLE),
    DSS_FIELD(struct orted_limit_exceeded, limit, DSS_DOUBLE),
    DSS_FIELD(struct orted_limit_exceeded, rank, DSS_RANK));

static const struct dss_record job_end = DSS_RECORD(struct orted_job_end,
    DSS_FIELD(struct orted_job_end, status, DSS_STATUS),
    DSS_FIELD(struct orted_job_end, walltime, DSS_DOUBLE));

struct count {
    uint64_t value;
};
static const struct dss_record count = DSS_RECORD(struct count,
    DSS_FIELD(struct count, value, DSS_UINT64));
/* clang-format on */

static const struct dss_record *const bodies[] = {
    [ORTED_JOB_START] = &job_start,
    [ORTED_RANK_START] = &rank_start,
    [ORTED_RANK_EXIT] = &rank_exit,
    [ORTED_SAMPLE] = &sample,
    [ORTED_NODE_SAMPLE] = &node_sample_record,
    [ORTED_LIMIT_EXCEEDED] = &limit_exceeded,
    [ORTED_NODE_LOST] = &count, /* it has no body */
    [ORTED_JOB_END] = &job_end,
    [ORTED_EVENTS_DROPPED] = &count,
};

/* All members of the union start where `dropped` does. */
void codec_pack(struct dss_buffer *buffer, const struct orted_event *event)
{
    dss_pack_record(buffer, &head, event);
    dss_pack_record(buffer, bodies[event->type], &event->dropped);
}

void codec_unpack(struct dss_buffer *buffer, struct orted_event *event)
{
    dss_unpack_record(buffer, &head, event, NULL);
    dss_unpack_record(buffer, bodies[event->type], &event->dropped, NULL);
}

void codec_free(struct orted_event *event)
{
    dss_free_record(bodies[event->type], &event->dropped);
    dss_free_record(&head, event);
}
