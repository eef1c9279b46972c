#include "orted/proto/names.h"

/* clang-format off */
const struct dss_record name_record = DSS_RECORD(struct name,
    DSS_TEXT(struct name, key),
    DSS_FIELD(struct name, text, DSS_STRING),
    DSS_FIELD(struct name, packed, DSS_BYTES),
    DSS_FIELD(struct name, job_name, DSS_STRING),
    DSS_FIELD(struct name, rank, DSS_RANK));

const struct dss_record msg_names_record = DSS_RECORD(struct msg_names,
    DSS_FIELD(struct msg_names, job, DSS_JOB_ID),
    DSS_FIELD(struct msg_names, request, DSS_UINT32),
    DSS_FIELD(struct msg_names, rank, DSS_RANK),
    DSS_FIELD(struct msg_names, action, DSS_BYTE),
    DSS_FIELD(struct msg_names, range, DSS_BYTE),
    DSS_FIELD(struct msg_names, persistence, DSS_BYTE),
    DSS_FIELD(struct msg_names, status, DSS_BYTE),
    DSS_FIELD(struct msg_names, awaited, DSS_UINT32),
    DSS_FIELD(struct msg_names, timeout, DSS_DOUBLE),
    DSS_NESTED_ARRAY(struct msg_names, names, count, name_record));
/* clang-format on */
