/* PMIx groups within one job. Constructing and destructing one are collectives under its name.
 *
 * Each node contributes its members' data, and a context id that no other contribution has had.
 * All nodes get the contributions in the same order, and take the first id. */
#include <pmix_version.h>
#include <stdlib.h>

#include "opal/util/bytebuf.h"
#include "orted/pmi/pmix/library.h"

/* An older server words its reply in a way that all later clients misread. */
#define SERVES_GROUPS (PMIX_NUMERIC_VERSION >= 0x040204)
#define DAEMON_SHIFT 40

struct meeting {
    pmix_proc_t *members;
    size_t member_count;
    struct msg_collective part; /* with the members' data alone */
    double timeout;
    bool wants_id;
    pmix_info_cbfunc_t done;
    void *library_arg;

    pmix_info_t results[3];
    size_t result_count;
};

static void meeting_destroy(void *arg)
{
    struct meeting *meeting = arg;
    for (size_t i = 0; i < meeting->result_count; i++)
        PMIx_Value_destruct(&meeting->results[i].value);
    message_free(MSG_CONTRIBUTION, &meeting->part);
    free(meeting->members);
    free(meeting);
}

static void finish(struct meeting *meeting, pmix_status_t status)
{
    meeting->done(status, meeting->results, meeting->result_count, meeting->library_arg,
                  meeting_destroy, meeting);
}

static void add_result(struct meeting *meeting, const char *key, const void *value,
                       pmix_data_type_t type)
{
    PMIx_Info_load(&meeting->results[meeting->result_count++], key, value, type);
}

static bool merge(const struct dss_bytes *contributions, size_t *first_id, struct bytebuf *data)
{
    struct dss_buffer buffer = dss_view(contributions->data, contributions->size, false);
    while (buffer.cursor < buffer.size) {
        size_t id;
        struct dss_bytes piece;
        if (!dss_unpack(&buffer, DSS_SIZE, &id, NULL) ||
            !dss_unpack(&buffer, DSS_BYTES, &piece, NULL))
            return false;
        *first_id = *first_id ? *first_id : id;
        bytebuf_add(data, piece.data, piece.size);
        free(piece.data);
    }
    return true;
}

static bool describe_group(struct meeting *meeting, const struct dss_bytes *contributions)
{
    size_t id = 0;
    struct bytebuf data = {0};
    bool ok = merge(contributions, &id, &data);
    add_result(meeting, PMIX_GROUP_MEMBERSHIP,
               &(pmix_data_array_t){PMIX_PROC, meeting->member_count, meeting->members},
               PMIX_DATA_ARRAY);
    if (meeting->wants_id)
        add_result(meeting, PMIX_GROUP_CONTEXT_ID, &id, PMIX_SIZE);
    if (data.size > 0)
        add_result(meeting, PMIX_GROUP_ENDPT_DATA,
                   &(pmix_byte_object_t){(char *)data.data, data.size}, PMIX_BYTE_OBJECT);
    bytebuf_clear(&data);
    return ok;
}

static void on_met(void *arg, enum collective_end end, const struct dss_bytes *data)
{
    static const pmix_status_t statuses[] = {[COLLECTIVE_WHOLE] = PMIX_SUCCESS,
                                             [COLLECTIVE_PARTIAL] = PMIX_ERR_PROC_TERM_WO_SYNC,
                                             [COLLECTIVE_TIMED_OUT] = PMIX_ERR_TIMEOUT,
                                             [COLLECTIVE_GONE] = PMIX_ERR_UNREACH};
    struct meeting *meeting = arg;
    bool is_new = end == COLLECTIVE_WHOLE && meeting->part.kind == COLLECTIVE_GROUP_BEGIN;
    finish(meeting,
           !is_new || describe_group(meeting, data) ? statuses[end] : PMIX_ERR_UNPACK_FAILURE);
}

static void contribute(struct meeting *meeting, const struct services *services)
{
    static size_t ids_offered;
    size_t id = (size_t)services->team.tree->self << DAEMON_SHIFT | ++ids_offered;
    struct dss_buffer buffer = {0};
    dss_pack(&buffer, DSS_SIZE, &id);
    dss_pack(&buffer, DSS_BYTES, &meeting->part.data);
    struct msg_collective part = meeting->part;
    part.job = services->job->plan.id;
    part.data = (struct dss_bytes){buffer.data, buffer.size};
    collectives_join(services->collectives, &part, meeting->timeout, on_met, meeting);
    dss_buffer_clear(&buffer);
}

/* Each node says it, since the first rank that hears the refusal may end the job. */
static void refuse_for_version(struct meeting *meeting, const struct services *services)
{
    char *text =
        xasprintf("prun: MPI Sessions communicators and PMIx groups need orted built with "
                  "OpenPMIx 4.2.4 or later, but it was built with %ld.%ld.%ld\n",
                  (long)PMIX_VERSION_MAJOR, (long)PMIX_VERSION_MINOR, (long)PMIX_VERSION_RELEASE);
    outflow_say(services->outflow, services->job->local[0], STREAM_STDERR, text);
    free(text);
    finish(meeting, PMIX_ERR_NOT_SUPPORTED);
}

static void serve(void *arg)
{
    struct meeting *meeting = arg;
    const struct msg_collective *part = &meeting->part;
    const struct services *services = host_find_job(meeting->members[0].nspace);
    if (!services)
        finish(meeting, PMIX_ERR_NOT_FOUND);
    else if (part->rank_count && part->ranks[part->rank_count - 1] >= services->job->size)
        finish(meeting, PMIX_ERR_BAD_PARAM);
    else if (!SERVES_GROUPS)
        refuse_for_version(meeting, services);
    else
        contribute(meeting, services);
}

/* A refusal goes through `done` too: for a returned one, the library answers only one member. */
pmix_status_t groups_on_group(pmix_group_operation_t operation, char *name,
                              const pmix_proc_t *members, size_t member_count,
                              const pmix_info_t *info, size_t count, pmix_info_cbfunc_t done,
                              void *arg)
{
    /* All members have arrived. Promised an answer, libpmix 5.0.7 would ask a second time. */
    if (operation != PMIX_GROUP_CONSTRUCT && info_flag(info, count, PMIX_GROUP_LOCAL_ONLY))
        return PMIX_OPERATION_SUCCEEDED;
    const pmix_value_t *data = info_find(info, count, PMIX_GROUP_ENDPT_DATA);
    struct meeting *meeting = xmalloc(sizeof *meeting);
    *meeting =
        (struct meeting){.members = xmemdup(members, member_count * sizeof *members),
                         .member_count = member_count,
                         .part = {.kind = operation == PMIX_GROUP_CONSTRUCT ? COLLECTIVE_GROUP_BEGIN
                                                                            : COLLECTIVE_GROUP_END,
                                  .is_partial = info_lacks_a_client(info, count),
                                  .name = xstrdup(name)},
                         .timeout = info_timeout(info, count),
                         .wants_id = info_flag(info, count, PMIX_GROUP_ASSIGN_CONTEXT_ID),
                         .done = done,
                         .library_arg = arg};
    if (data && data->type == PMIX_BYTE_OBJECT)
        meeting->part.data = (struct dss_bytes){xmemdup(data->data.bo.bytes, data->data.bo.size),
                                                data->data.bo.size};
    pmix_status_t status =
        member_count ? procs_to_ranks(members, member_count, &meeting->part) : PMIX_ERR_BAD_PARAM;
    if (status == PMIX_SUCCESS)
        host_post(serve, meeting);
    else
        finish(meeting, status);
    return PMIX_SUCCESS;
}
