/* Between libpmix's types and the daemon's. Any thread may call these. */
#include <stdlib.h>

#include "opal/util/idset.h"
#include "orted/pmi/pmix/library.h"

const pmix_value_t *info_find(const pmix_info_t *info, size_t count, const char *key)
{
    for (size_t i = 0; i < count; i++)
        if (strcmp(info[i].key, key) == 0)
            return &info[i].value;
    return NULL;
}

int info_number(const pmix_info_t *info, size_t count, const char *key, int fallback)
{
    const pmix_value_t *value = info_find(info, count, key);
    switch (value ? value->type : PMIX_UNDEF) {
    case PMIX_INT:
    case PMIX_INT32:
    case PMIX_UINT:
    case PMIX_UINT32:
        return value->data.int32;
    case PMIX_UINT8:
    case PMIX_DATA_RANGE:
    case PMIX_PERSIST:
        return value->data.uint8;
    default:
        return fallback;
    }
}

double info_timeout(const pmix_info_t *info, size_t count)
{
    return info_number(info, count, PMIX_TIMEOUT, 0);
}

/* A key without a value counts as true. */
bool info_flag(const pmix_info_t *info, size_t count, const char *key)
{
    const pmix_value_t *value = info_find(info, count, key);
    return value && (value->type != PMIX_BOOL || value->data.flag);
}

bool info_lacks_a_client(const pmix_info_t *info, size_t count)
{
    const pmix_value_t *value = info_find(info, count, PMIX_LOCAL_COLLECTIVE_STATUS);
    return value && value->data.status != PMIX_SUCCESS;
}

pmix_status_t request_status(enum request_end end)
{
    static const pmix_status_t statuses[] = {[REQUEST_ANSWERED] = PMIX_SUCCESS,
                                             [REQUEST_NOT_FOUND] = PMIX_ERR_NOT_FOUND,
                                             [REQUEST_TIMED_OUT] = PMIX_ERR_TIMEOUT,
                                             [REQUEST_UNREACHABLE] = PMIX_ERR_UNREACH};
    return end < ARRAY_LEN(statuses) ? statuses[end] : PMIX_ERROR;
}

pmix_status_t procs_to_ranks(const pmix_proc_t *procs, size_t count, struct msg_collective *part)
{
    bool is_whole_job = false;
    for (size_t i = 0; i < count; i++) {
        if (strcmp(procs[i].nspace, procs[0].nspace) != 0)
            return PMIX_ERR_NOT_SUPPORTED;
        if (procs[i].rank == PMIX_RANK_WILDCARD)
            is_whole_job = true;
        else if (procs[i].rank >= JOB_MAX_RANKS)
            return PMIX_ERR_BAD_PARAM;
    }
    struct idset ranks = {0};
    for (size_t i = 0; i < count && !is_whole_job; i++)
        idset_add(&ranks, procs[i].rank);
    part->ranks = xcalloc(ranks.count, sizeof *part->ranks);
    IDSET_FOREACH (&ranks, rank) {
        part->ranks[part->rank_count++] = rank;
    }
    idset_clear(&ranks);
    return PMIX_SUCCESS;
}

bool value_pack(const pmix_value_t *value, struct dss_bytes *bytes)
{
    pmix_data_buffer_t buffer = {0};
    bool ok = PMIx_Data_pack(NULL, &buffer, (void *)value, 1, PMIX_VALUE) == PMIX_SUCCESS;
    if (ok)
        *bytes = (struct dss_bytes){xmemdup(buffer.base_ptr, buffer.bytes_used), buffer.bytes_used};
    free(buffer.base_ptr);
    return ok;
}

bool value_unpack(const struct dss_bytes *bytes, pmix_value_t *value)
{
    char *start = (char *)bytes->data;
    pmix_data_buffer_t buffer = {.base_ptr = start,
                                 .pack_ptr = start + bytes->size,
                                 .unpack_ptr = start,
                                 .bytes_allocated = bytes->size,
                                 .bytes_used = bytes->size};
    return PMIx_Data_unpack(NULL, &buffer, value, &(int32_t){1}, PMIX_VALUE) == PMIX_SUCCESS;
}
