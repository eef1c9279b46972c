/* PMIx's publish, lookup and unpublish, over the name service. */
#include <stdlib.h>

#include "opal/util/text.h"
#include "orted/pmi/pmix/library.h"

struct errand {
    pmix_proc_t proc;
    struct msg_names request, reply;
    pmix_op_cbfunc_t on_status; /* one of the two */
    pmix_lookup_cbfunc_t on_found;
    void *library_arg;
};

static void errand_destroy(struct errand *errand)
{
    message_free(MSG_NAME_REQUEST, &errand->request);
    message_free(MSG_NAME_REPLY, &errand->reply);
    free(errand);
}

static bool load_found(pmix_pdata_t *found, const struct name *name)
{
    PMIX_LOAD_PROCID(&found->proc, name->job_name, name->rank);
    PMIX_LOAD_KEY(found->key, name->key);
    if (!name->text)
        return value_unpack(&name->packed, &found->value);
    found->value = (pmix_value_t){PMIX_STRING, {.string = xstrdup(name->text)}};
    return true;
}

static void finish(pmix_status_t unused, void *arg)
{
    static const pmix_status_t statuses[] = {[NAME_OK] = PMIX_SUCCESS,
                                             [NAME_NOT_FOUND] = PMIX_ERR_NOT_FOUND,
                                             [NAME_TAKEN] = PMIX_ERR_DUPLICATE_KEY,
                                             [NAME_TIMED_OUT] = PMIX_ERR_TIMEOUT,
                                             [NAME_GONE] = PMIX_ERR_UNREACH};
    struct errand *errand = arg;
    const struct msg_names *reply = &errand->reply;
    pmix_status_t status =
        reply->status < ARRAY_LEN(statuses) ? statuses[reply->status] : PMIX_ERROR;
    pmix_pdata_t *found = xcalloc(reply->count, sizeof *found);
    for (size_t i = 0; i < reply->count; i++)
        if (!load_found(&found[i], &reply->names[i]))
            status = PMIX_ERR_UNPACK_FAILURE;
    if (errand->on_found)
        errand->on_found(status, found, reply->count, errand->library_arg);
    else
        errand->on_status(status, errand->library_arg);
    for (size_t i = 0; i < reply->count; i++)
        PMIx_Value_destruct(&found[i].value);
    free(found);
    errand_destroy(errand);
}

static void on_reply(void *arg, enum request_end end, void *reply)
{
    struct errand *errand = arg;
    dss_copy_record(&msg_names_record, &errand->reply,
                    reply ? reply : &(struct msg_names){.status = NAME_GONE});
    run_on_library_thread(finish, errand);
}

static void ask(void *arg)
{
    struct errand *errand = arg;
    const struct services *services = host_find_job(errand->proc.nspace);
    if (services)
        names_ask(services->names, errand->request, on_reply, errand);
    else
        on_reply(errand, REQUEST_UNREACHABLE, NULL);
}

static struct errand *errand_create(const pmix_proc_t *proc, enum name_action action, size_t room,
                                    void *library_arg)
{
    struct errand *errand = xmalloc(sizeof *errand);
    *errand = (struct errand){.proc = *proc,
                              .request = {.rank = proc->rank,
                                          .action = (uint8_t)action,
                                          .names = xcalloc(room, sizeof(struct name))},
                              .library_arg = library_arg};
    return errand;
}

static struct errand *errand_for_keys(const pmix_proc_t *proc, enum name_action action, char **keys,
                                      void *library_arg)
{
    size_t count = 0;
    while (keys && keys[count])
        count++;
    struct errand *errand = errand_create(proc, action, count, library_arg);
    for (size_t i = 0; i < count; i++)
        errand->request.names[i].key = xstrdup(keys[i]);
    errand->request.count = count;
    return errand;
}

static uint8_t range_of(const pmix_info_t *info, size_t count)
{
    switch (info_number(info, count, PMIX_RANGE, PMIX_RANGE_SESSION)) {
    case PMIX_RANGE_PROC_LOCAL:
        return NAME_FOR_RANK;
    case PMIX_RANGE_NAMESPACE:
        return NAME_FOR_JOB;
    case PMIX_RANGE_LOCAL:
        return NAME_FOR_NODE;
    default:
        return NAME_FOR_ALL;
    }
}

static uint8_t persistence_of(const pmix_info_t *info, size_t count)
{
    switch (info_number(info, count, PMIX_PERSISTENCE, PMIX_PERSIST_APP)) {
    case PMIX_PERSIST_PROC:
        return NAME_WITH_RANK;
    case PMIX_PERSIST_APP:
        return NAME_WITH_JOB;
    case PMIX_PERSIST_FIRST_READ:
        return NAME_UNTIL_READ;
    default:
        return NAME_FOR_EVER;
    }
}

static bool add_name(struct msg_names *request, const pmix_info_t *info)
{
    struct name *name = &request->names[request->count++];
    name->key = xstrdup(info->key);
    name->text = info->value.type == PMIX_STRING ? xstrdup(info->value.data.string) : NULL;
    return name->text || value_pack(&info->value, &name->packed);
}

/* The directives come mixed with the names. */
pmix_status_t publish_on_publish(const pmix_proc_t *proc, const pmix_info_t *info, size_t count,
                                 pmix_op_cbfunc_t done, void *arg)
{
    struct errand *errand = errand_create(proc, NAME_PUBLISH, count, arg);
    errand->on_status = done;
    errand->request.range = range_of(info, count);
    errand->request.persistence = persistence_of(info, count);
    for (size_t i = 0; i < count; i++) {
        if (!text_starts_with(info[i].key, "pmix.") && !add_name(&errand->request, &info[i])) {
            errand_destroy(errand);
            return PMIX_ERR_PACK_FAILURE;
        }
    }
    host_post(ask, errand);
    return PMIX_SUCCESS;
}

/* The standard gives PMIX_WAIT a number, with 0 for all keys; Open MPI gives it a flag. */
static uint32_t awaited_of(const pmix_info_t *info, size_t count, size_t key_count)
{
    if (!info_flag(info, count, PMIX_WAIT))
        return 0;
    int number = info_number(info, count, PMIX_WAIT, 0);
    return number > 0 && (size_t)number < key_count ? (uint32_t)number : (uint32_t)key_count;
}

/* A lookup's range is not heeded, because Open MPI 5 leaves it uninitialized. */
pmix_status_t publish_on_lookup(const pmix_proc_t *proc, char **keys, const pmix_info_t *info,
                                size_t count, pmix_lookup_cbfunc_t done, void *arg)
{
    struct errand *errand = errand_for_keys(proc, NAME_LOOK_UP, keys, arg);
    errand->on_found = done;
    errand->request.awaited = awaited_of(info, count, errand->request.count);
    errand->request.timeout = info_timeout(info, count);
    host_post(ask, errand);
    return PMIX_SUCCESS;
}

pmix_status_t publish_on_unpublish(const pmix_proc_t *proc, char **keys, const pmix_info_t *info,
                                   size_t count, pmix_op_cbfunc_t done, void *arg)
{
    struct errand *errand = errand_for_keys(proc, NAME_UNPUBLISH, keys, arg);
    errand->on_status = done;
    host_post(ask, errand);
    return PMIX_SUCCESS;
}
