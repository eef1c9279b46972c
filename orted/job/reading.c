#include "orted/job/reading.h"

/* clang-format off */
const struct dss_record rank_reading_record = DSS_RECORD(struct rank_reading,
    DSS_FIELD(struct rank_reading, total, DSS_PROC_STATS),
    DSS_FIELD(struct rank_reading, host, DSS_STRING),
    DSS_FIELD(struct rank_reading, executable, DSS_STRING),
    DSS_FIELD(struct rank_reading, phase, DSS_PROC_STATE),
    DSS_FIELD(struct rank_reading, wireup, DSS_BYTE),
    DSS_FIELD(struct rank_reading, status, DSS_STATUS),
    DSS_FIELD(struct rank_reading, seconds, DSS_DOUBLE),
    DSS_FIELD(struct rank_reading, threads, DSS_UINT32),
    DSS_FIELD(struct rank_reading, most_cpu_seconds, DSS_DOUBLE),
    DSS_FIELD(struct rank_reading, most_rss, DSS_UINT64),
    DSS_FIELD(struct rank_reading, most_virtual_size, DSS_UINT64),
    DSS_ARRAY(struct rank_reading, processes, process_count, DSS_PROC_STATS),
    DSS_FIELD(struct rank_reading, is_in_fence, DSS_BOOL),
    DSS_FIELD(struct rank_reading, stack, DSS_STRING));
/* clang-format on */

int rank_reading_compare(const void *a, const void *b)
{
    const struct rank_reading *left = a, *right = b;
    return dss_compare(DSS_PROC_NAME, &left->total.name, &right->total.name);
}
