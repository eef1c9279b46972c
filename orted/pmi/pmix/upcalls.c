/* What libpmix asks of the daemon. Each upcall arrives on the library's thread, copies its
 * arguments into a call, and posts that to the loop. The library itself refuses what has no
 * function here, so no request is left waiting. */
#include <stdlib.h>

#include "orted/pmi/pmix/library.h"

struct call;
typedef void call_fn(struct call *call, struct services *services);

struct call {
    call_fn *serve;
    pmix_proc_t proc;
    int number; /* a wire-up step, an exit code, or a stream */
    uint32_t ticket;
    char *text;
    double timeout;
    struct msg_collective part; /* also holds modex data */

    /* One of the two, or neither. */
    pmix_op_cbfunc_t on_status;
    pmix_modex_cbfunc_t on_data;
    void *library_arg;
};

static void finish(struct call *call, pmix_status_t status, const struct dss_bytes *data)
{
    if (call->on_status)
        call->on_status(status, call->library_arg);
    if (call->on_data) {
        char *copy = data && data->size ? xmemdup(data->data, data->size) : NULL;
        call->on_data(status, copy, copy ? data->size : 0, call->library_arg, free, copy);
    }
    message_free(MSG_CONTRIBUTION, &call->part);
    free(call->text);
    free(call);
}

static void on_loop(void *arg)
{
    struct call *call = arg;
    struct services *services = host_find_job(call->proc.nspace);
    if (services)
        call->serve(call, services);
    else
        finish(call, PMIX_ERR_NOT_FOUND, NULL);
}

static pmix_status_t post(struct call call)
{
    host_post(on_loop, xmemdup(&call, sizeof call));
    return PMIX_SUCCESS;
}

static void serve_wireup(struct call *call, struct services *services)
{
    ranks_note_wireup(services->ranks, call->proc.rank, (enum wireup)call->number);
    finish(call, PMIX_SUCCESS, NULL);
}

static pmix_status_t on_connected(const pmix_proc_t *proc, void *object, pmix_op_cbfunc_t done,
                                  void *arg)
{
    post((struct call){.serve = serve_wireup, .proc = *proc, .number = WIREUP_JOINED});
    return PMIX_OPERATION_SUCCEEDED;
}

static pmix_status_t on_finalized(const pmix_proc_t *proc, void *object, pmix_op_cbfunc_t done,
                                  void *arg)
{
    post((struct call){.serve = serve_wireup, .proc = *proc, .number = WIREUP_FINALIZED});
    return PMIX_OPERATION_SUCCEEDED;
}

static void serve_abort(struct call *call, struct services *services)
{
    bool has_text = call->text && *call->text && strcmp(call->text, "N/A") != 0;
    ranks_note_abort(services->ranks, call->proc.rank, call->number, has_text ? call->text : NULL);
    finish(call, PMIX_SUCCESS, NULL);
}

static pmix_status_t on_abort(const pmix_proc_t *proc, void *object, int status, const char *text,
                              pmix_proc_t *targets, size_t count, pmix_op_cbfunc_t done, void *arg)
{
    return post((struct call){.serve = serve_abort,
                              .proc = *proc,
                              .number = status,
                              .text = xstrdup(text),
                              .on_status = done,
                              .library_arg = arg});
}

static void on_fence_done(void *arg, enum collective_end end, const struct dss_bytes *data)
{
    static const pmix_status_t statuses[] = {[COLLECTIVE_WHOLE] = PMIX_SUCCESS,
                                             [COLLECTIVE_PARTIAL] = PMIX_ERR_PARTIAL_SUCCESS,
                                             [COLLECTIVE_TIMED_OUT] = PMIX_ERR_TIMEOUT,
                                             [COLLECTIVE_GONE] = PMIX_ERR_UNREACH};
    finish(arg, statuses[end], data);
}

static void serve_fence(struct call *call, struct services *services)
{
    struct msg_collective *part = &call->part;
    part->job = services->job->plan.id;
    if (part->rank_count && part->ranks[part->rank_count - 1] >= services->job->size)
        finish(call, PMIX_ERR_BAD_PARAM, NULL);
    else
        collectives_join(services->collectives, part, call->timeout, on_fence_done, call);
}

/* The library leaves `data` for us to free. */
static pmix_status_t on_fence(const pmix_proc_t *procs, size_t count, const pmix_info_t *info,
                              size_t info_count, char *data, size_t size, pmix_modex_cbfunc_t done,
                              void *arg)
{
    struct call call = {.serve = serve_fence,
                        .proc = procs[0],
                        .timeout = info_timeout(info, info_count),
                        .part = {.kind = COLLECTIVE_FENCE,
                                 .is_partial = info_lacks_a_client(info, info_count),
                                 .data = {(uint8_t *)data, size}},
                        .on_data = done,
                        .library_arg = arg};
    pmix_status_t status = procs_to_ranks(procs, count, &call.part);
    if (status == PMIX_SUCCESS)
        return post(call);
    if (status == PMIX_ERR_NOT_SUPPORTED) /* they are of several jobs */
        return jobs_on_fence(procs, count, info, info_count, call.part.data, done, arg);
    free(data);
    return status;
}

static void on_fetched(void *arg, enum request_end end, void *answer)
{
    finish(arg, request_status(end), answer);
}

static void serve_direct_modex(void *arg)
{
    struct call *call = arg;
    struct services *services = host_find_job(call->proc.nspace);
    const struct job *job =
        services ? services->job : host_find_acquaintance(call->proc.nspace, &services);
    if (job && call->proc.rank < job->size)
        modex_fetch(services->modex, job, call->proc.rank, call->timeout, on_fetched, call);
    else
        finish(call, PMIX_ERR_NOT_FOUND, NULL);
}

static pmix_status_t on_direct_modex(const pmix_proc_t *proc, const pmix_info_t *info, size_t count,
                                     pmix_modex_cbfunc_t done, void *arg)
{
    struct call call = {
        .proc = *proc, .timeout = info_timeout(info, count), .on_data = done, .library_arg = arg};
    host_post(serve_direct_modex, xmemdup(&call, sizeof call));
    return PMIX_SUCCESS;
}

static void serve_local_data(struct call *call, struct services *services)
{
    modex_supply(services->modex, call->ticket,
                 call->number == PMIX_SUCCESS ? &call->part.data : NULL);
    finish(call, PMIX_SUCCESS, NULL);
}

static void on_local_data(pmix_status_t status, char *data, size_t size, void *arg)
{
    struct call *call = arg;
    call->number = status;
    call->part.data = (struct dss_bytes){xmemdup(data, size), size};
    host_post(on_loop, call);
}

void upcalls_fetch_local_data(const struct services *services, uint32_t rank, uint32_t ticket)
{
    struct call *call = xmalloc(sizeof *call);
    *call = (struct call){.serve = serve_local_data, .ticket = ticket};
    PMIX_LOAD_PROCID(&call->proc, services->job->plan.name, rank);
    pmix_status_t status = PMIx_server_dmodex_request(&call->proc, on_local_data, call);
    if (status != PMIX_SUCCESS)
        on_local_data(status, NULL, 0, call);
}

static void serve_log(struct call *call, struct services *services)
{
    pmix_status_t status = PMIX_SUCCESS;
    if (!call->text || call->proc.rank >= services->job->size)
        status = PMIX_ERR_NOT_SUPPORTED;
    else if (!outflow_say(services->outflow, call->proc.rank, (uint8_t)call->number, call->text))
        status = PMIX_ERR_RESOURCE_BUSY;
    finish(call, status, NULL);
}

/* Open MPI 5 sends its error messages this way. */
static void on_log(const pmix_proc_t *proc, const pmix_info_t *data, size_t count,
                   const pmix_info_t *directives, size_t directive_count, pmix_op_cbfunc_t done,
                   void *arg)
{
    const pmix_value_t *error = info_find(data, count, PMIX_LOG_STDERR);
    const pmix_value_t *value = error ? error : info_find(data, count, PMIX_LOG_STDOUT);
    post((struct call){.serve = serve_log,
                       .proc = *proc,
                       .number = error ? STREAM_STDERR : STREAM_STDOUT,
                       .text =
                           value && value->type == PMIX_STRING ? xstrdup(value->data.string) : NULL,
                       .on_status = done,
                       .library_arg = arg});
}

pmix_server_module_t upcalls = {
    .client_connected = on_connected,
    .client_finalized = on_finalized,
    .abort = on_abort,
    .fence_nb = on_fence,
    .direct_modex = on_direct_modex,
    .spawn = jobs_on_spawn,
    .connect = jobs_on_connect,
    .disconnect = jobs_on_disconnect,
    .log = on_log,
    .publish = publish_on_publish,
    .lookup = publish_on_lookup,
    .unpublish = publish_on_unpublish,
    .group = groups_on_group,
    .tool_connected = tools_on_connected,
    .query = query_on_query,
    .job_control = control_on_job_control,
    .notify_event = events_on_notify,
};
