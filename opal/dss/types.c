/* The rows of the built-in types. They are constant, so there is nothing to set up. */
#include "opal/dss/internal.h"
#include "opal/dss/stats.h"

_Static_assert(sizeof((struct timeval){0}.tv_usec) == sizeof(time_t),
               "tv_usec is packed as a time");

// clang-format off
static const struct dss_record timeval_record = DSS_RECORD(
    struct timeval,
    DSS_FIELD(struct timeval, tv_sec, DSS_TIME),
    DSS_FIELD(struct timeval, tv_usec, DSS_TIME));

static const struct dss_record proc_name_record = DSS_RECORD(
    struct dss_proc_name,
    DSS_FIELD(struct dss_proc_name, job, DSS_JOB_ID),
    DSS_FIELD(struct dss_proc_name, rank, DSS_RANK));

static const struct dss_record proc_info_record = DSS_RECORD(
    struct dss_proc_info,
    DSS_FIELD(struct dss_proc_info, name, DSS_PROC_NAME),
    DSS_FIELD(struct dss_proc_info, host, DSS_STRING),
    DSS_FIELD(struct dss_proc_info, executable, DSS_STRING),
    DSS_FIELD(struct dss_proc_info, pid, DSS_PID),
    DSS_FIELD(struct dss_proc_info, exit_status, DSS_STATUS),
    DSS_FIELD(struct dss_proc_info, state, DSS_PROC_STATE));

static const struct dss_record keyed_value_record = DSS_RECORD(
    struct dss_keyed_value,
    DSS_FIELD(struct dss_keyed_value, key, DSS_STRING),
    DSS_FIELD(struct dss_keyed_value, value, DSS_VALUE));

static const struct dss_record env_record = DSS_RECORD(
    struct dss_env_directive,
    DSS_FIELD(struct dss_env_directive, name, DSS_STRING),
    DSS_FIELD(struct dss_env_directive, value, DSS_STRING),
    DSS_FIELD(struct dss_env_directive, separator, DSS_BYTE));
// clang-format on

#define ROW(id, name, c_type, methods) [id] = {id, name, sizeof(c_type), &(methods), NULL}
#define RECORD_ROW(id, name, c_type, record) \
    [id] = {id, name, sizeof(c_type), &dss_record_methods, &(record)}

static const struct dss_type_info builtin_types[] = {
    ROW(DSS_BYTE, "byte", uint8_t, dss_unsigned_methods),
    ROW(DSS_BOOL, "bool", bool, dss_bool_methods),
    ROW(DSS_STRING, "string", char *, dss_string_methods),
    ROW(DSS_SIZE, "size", size_t, dss_native_unsigned_methods),
    ROW(DSS_PID, "pid", pid_t, dss_native_signed_methods),
    ROW(DSS_INT, "int", int, dss_native_signed_methods),
    ROW(DSS_INT8, "int8", int8_t, dss_signed_methods),
    ROW(DSS_INT16, "int16", int16_t, dss_signed_methods),
    ROW(DSS_INT32, "int32", int32_t, dss_signed_methods),
    ROW(DSS_INT64, "int64", int64_t, dss_signed_methods),
    ROW(DSS_UINT, "uint", unsigned, dss_native_unsigned_methods),
    ROW(DSS_UINT8, "uint8", uint8_t, dss_unsigned_methods),
    ROW(DSS_UINT16, "uint16", uint16_t, dss_unsigned_methods),
    ROW(DSS_UINT32, "uint32", uint32_t, dss_unsigned_methods),
    ROW(DSS_UINT64, "uint64", uint64_t, dss_unsigned_methods),
    ROW(DSS_FLOAT, "float", float, dss_real_methods),
    ROW(DSS_DOUBLE, "double", double, dss_real_methods),
    RECORD_ROW(DSS_TIMEVAL, "timeval", struct timeval, timeval_record),
    ROW(DSS_TIME, "time", time_t, dss_native_signed_methods),
    ROW(DSS_BYTES, "bytes", struct dss_bytes, dss_bytes_methods),
    ROW(DSS_DATA_TYPE, "data type", dss_type, dss_unsigned_methods),
    ROW(DSS_BUFFER, "buffer", struct dss_buffer, dss_buffer_methods),
    RECORD_ROW(DSS_PROC_NAME, "process name", struct dss_proc_name, proc_name_record),
    ROW(DSS_JOB_ID, "job id", uint32_t, dss_unsigned_methods),
    ROW(DSS_RANK, "rank", uint32_t, dss_unsigned_methods),
    ROW(DSS_STATUS, "status", int32_t, dss_signed_methods),
    ROW(DSS_PROC_STATE, "process state", uint8_t, dss_unsigned_methods),
    RECORD_ROW(DSS_PROC_INFO, "process info", struct dss_proc_info, proc_info_record),
    ROW(DSS_VALUE, "value", struct dss_value, dss_value_methods),
    RECORD_ROW(DSS_KEYED_VALUE, "keyed value", struct dss_keyed_value, keyed_value_record),
    ROW(DSS_PERSISTENCE, "persistence", uint8_t, dss_unsigned_methods),
    ROW(DSS_SCOPE, "scope", uint8_t, dss_unsigned_methods),
    ROW(DSS_RANGE, "range", uint8_t, dss_unsigned_methods),
    ROW(DSS_INFO_DIRECTIVES, "info directives", uint32_t, dss_unsigned_methods),
    RECORD_ROW(DSS_ENV_DIRECTIVE, "environment directive", struct dss_env_directive, env_record),
    RECORD_ROW(DSS_PROC_STATS, "process statistics", struct dss_proc_stats, dss_proc_stats_record),
    RECORD_ROW(DSS_NODE_STATS, "node statistics", struct dss_node_stats, dss_node_stats_record),
};

const struct dss_type_info *dss_builtin_type(dss_type id)
{
    return id > 0 && id < ARRAY_LEN(builtin_types) ? &builtin_types[id] : NULL;
}
