#include "orted/proto/inspect.h"

#include "orted/job/spec.h"

/* clang-format off */
const struct dss_record msg_probe_record = DSS_RECORD(struct msg_probe,
    DSS_FIELD(struct msg_probe, request, DSS_UINT32),
    DSS_FIELD(struct msg_probe, job, DSS_JOB_ID),
    DSS_FIELD(struct msg_probe, wants, DSS_UINT32),
    DSS_STRV(struct msg_probe, queries));

static const struct dss_record answer = DSS_RECORD(struct query_answer,
    DSS_FIELD(struct query_answer, text, DSS_STRING),
    DSS_FIELD(struct query_answer, is_error, DSS_BOOL));

static const struct dss_record segment = DSS_RECORD(struct segment_listing,
    DSS_FIELD(struct segment_listing, job, DSS_JOB_ID),
    DSS_FIELD(struct segment_listing, users, DSS_UINT32),
    DSS_FIELD(struct segment_listing, kind, DSS_STRING),
    DSS_FIELD(struct segment_listing, name, DSS_STRING),
    DSS_FIELD(struct segment_listing, size, DSS_UINT64),
    DSS_FIELD(struct segment_listing, numa_node, DSS_INT32),
    DSS_FIELD(struct segment_listing, is_huge, DSS_BOOL));

const struct dss_record msg_readings_record = DSS_RECORD(struct msg_readings,
    DSS_FIELD(struct msg_readings, request, DSS_UINT32),
    DSS_NESTED_ARRAY(struct msg_readings, ranks, rank_count, rank_reading_record),
    DSS_FIELD(struct msg_readings, node, DSS_NODE_STATS),
    DSS_NESTED_ARRAY(struct msg_readings, answers, answer_count, answer),
    DSS_NESTED_ARRAY(struct msg_readings, segments, segment_count, segment));

const struct dss_record msg_ask_record = DSS_RECORD(struct msg_ask,
    DSS_NESTED(struct msg_ask, probe, msg_probe_record),
    DSS_FIELD(struct msg_ask, job_name, DSS_STRING),
    DSS_FIELD(struct msg_ask, host, DSS_STRING),
    DSS_FIELD(struct msg_ask, clears_counters, DSS_BOOL),
    DSS_FIELD(struct msg_ask, sets_interval, DSS_BOOL),
    DSS_FIELD(struct msg_ask, interval, DSS_DOUBLE));

static const struct dss_record counter = DSS_RECORD(struct orted_counter,
    DSS_FIELD(struct orted_counter, kind, DSS_STRING),
    DSS_FIELD(struct orted_counter, device, DSS_STRING),
    DSS_FIELD(struct orted_counter, name, DSS_STRING),
    DSS_FIELD(struct orted_counter, total, DSS_UINT64),
    DSS_FIELD(struct orted_counter, difference, DSS_UINT64),
    DSS_FIELD(struct orted_counter, is_gauge, DSS_BOOL));

const struct dss_record node_sample_record = DSS_RECORD(struct orted_node_sample,
    DSS_FIELD(struct orted_node_sample, stats, DSS_NODE_STATS),
    DSS_NESTED_ARRAY(struct orted_node_sample, counters, counter_count, counter),
    DSS_FIELD(struct orted_node_sample, interval, DSS_DOUBLE),
    DSS_FIELD(struct orted_node_sample, total_interval, DSS_DOUBLE));

const struct dss_record census_node_record = DSS_RECORD(struct census_node,
    DSS_FIELD(struct census_node, name, DSS_STRING),
    DSS_FIELD(struct census_node, slots, DSS_UINT32),
    DSS_FIELD(struct census_node, used, DSS_UINT32),
    DSS_FIELD(struct census_node, is_lost, DSS_BOOL),
    DSS_FIELD(struct census_node, has_answered, DSS_BOOL),
    DSS_FIELD(struct census_node, is_silent, DSS_BOOL),
    DSS_NESTED(struct census_node, sample, node_sample_record),
    DSS_NESTED_ARRAY(struct census_node, answers, answer_count, answer),
    DSS_NESTED_ARRAY(struct census_node, segments, segment_count, segment));

const struct dss_record census_job_record = DSS_RECORD(struct census_job,
    DSS_FIELD(struct census_job, id, DSS_JOB_ID),
    DSS_FIELD(struct census_job, ranks, DSS_UINT32),
    DSS_FIELD(struct census_job, submitter, DSS_PID),
    DSS_FIELD(struct census_job, is_queued, DSS_BOOL),
    DSS_FIELD(struct census_job, seconds, DSS_DOUBLE),
    DSS_STRV(struct census_job, command),
    DSS_FIELD(struct census_job, name, DSS_STRING),
    DSS_NESTED_ARRAY(struct census_job, readings, reading_count, rank_reading_record));

const struct dss_record msg_census_record = DSS_RECORD(struct msg_census,
    DSS_FIELD(struct msg_census, request, DSS_UINT32),
    DSS_FIELD(struct msg_census, dvm, DSS_STRING),
    DSS_FIELD(struct msg_census, interval, DSS_DOUBLE),
    DSS_NESTED_ARRAY(struct msg_census, nodes, node_count, census_node_record),
    DSS_NESTED_ARRAY(struct msg_census, jobs, job_count, census_job_record));
/* clang-format on */
