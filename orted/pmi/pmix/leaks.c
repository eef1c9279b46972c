/* Frees the blocks to which libpmix drops its last pointer, and whose size grows with a job's data.
 * No table leads to them, so these wrappers stand in the library's modules and see them pass.
 * Each first checks that nothing else owns the block, so a library with the leak fixed is safe. */
#include <stdlib.h>
#include <utlist.h>

#include "orted/pmi/pmix/internals.h"

/* A debug build asserts that no item is freed while it counts as part of a list. */
#if KNOWS_INTERNALS && !PMIX_ENABLE_DEBUG

#if PMIX_NUMERIC_VERSION >= 0x00050007
#define PEER_PARAMETER struct pmix_peer_t *peer,
#define PEER_ARGUMENT peer,
#else
#define PEER_PARAMETER
#define PEER_ARGUMENT
#endif

static struct {
    pmix_bfrop_pack_fn_t pack;
    pmix_bfrop_unpack_fn_t unpack;
    pmix_gds_base_module_store_modex_fn_t store_modex;
    pmix_gds_base_module_fetch_fn_t fetch;
} real;

/* A buffer whose latest item is a key and value, as it was then. */
struct filled_buffer {
    const pmix_buffer_t *buffer;
    pmix_byte_object_t content;
};

static bool was_moved_to(const struct filled_buffer *filled, const pmix_byte_object_t *object)
{
    return filled->buffer && object->bytes == filled->content.bytes &&
           object->size == filled->content.size && !filled->buffer->base_ptr;
}

/* To answer a get or a connect, the library packs a whole job's data, moves the bytes to an object,
 * copies that into the reply, and forgets it. */
static pmix_status_t pack(pmix_buffer_t *buffer, const void *items, int32_t count,
                          pmix_data_type_t type)
{
    static _Thread_local struct filled_buffer previous;
    bool is_last_use = type == PMIX_BYTE_OBJECT && count == 1 && was_moved_to(&previous, items);
    pmix_status_t status = real.pack(buffer, items, count, type);
    previous = (struct filled_buffer){type == PMIX_KVAL ? buffer : NULL,
                                      {buffer->base_ptr, buffer->bytes_used}};
    if (is_last_use) {
        pmix_byte_object_t *object = (pmix_byte_object_t *)items;
        free(object->bytes);
        *object = (pmix_byte_object_t){0};
    }
    return status;
}

/* The library reads each rank's part of a fence's result as an object, moves the bytes to a buffer
 * that starts with the rank, and never frees them. */
static _Thread_local struct {
    bool is_open;
    const pmix_byte_object_t *object; /* if that was the latest item read */
    char *object_bytes;
    char *part; /* ours to free */
} result;

static pmix_status_t unpack(pmix_buffer_t *buffer, void *items, int32_t *count,
                            pmix_data_type_t type)
{
    pmix_status_t status = real.unpack(buffer, items, count, type);
    if (!result.is_open)
        return status;
    if (type == PMIX_PROC_RANK && result.object && !result.object->bytes &&
        buffer->base_ptr == result.object_bytes) {
        free(result.part);
        result.part = buffer->base_ptr;
        buffer->base_ptr = NULL; /* only freeing and packing use it */
    }
    result.object = type == PMIX_BYTE_OBJECT && status == PMIX_SUCCESS ? items : NULL;
    result.object_bytes = result.object ? result.object->bytes : NULL;
    return status;
}

static pmix_status_t store_fence_result(struct pmix_namespace_t *job, pmix_buffer_t *buffer,
                                        void *collective)
{
    result.is_open = true;
    pmix_status_t status = real.store_modex(job, buffer, collective);
    free(result.part);
    memset(&result, 0, sizeof result);
    return status;
}

struct copy {
    pmix_kval_t *value;
    struct copy *next;
};

/* The call that fetched them has returned, so a reference besides ours is a forgotten one. */
static void release_copies(pmix_status_t status, void *copies)
{
    for (struct copy *copy = copies, *next; copy; copy = next) {
        next = copy->next;
        if (copy->value->super.super.obj_reference_count == 2)
            pmix_obj_update(&copy->value->super.super, -1);
        PMIX_RELEASE(copy->value);
        free(copy);
    }
}

static void watch_copies(pmix_list_t *values)
{
    struct copy *copies = NULL;
    pmix_kval_t *value;
    PMIX_LIST_FOREACH (value, values, pmix_kval_t) {
        if (value->super.super.obj_reference_count != 1)
            continue;
        PMIX_RETAIN(value);
        struct copy *copy = xmalloc(sizeof *copy);
        copy->value = value;
        LL_PREPEND(copies, copy);
    }
    if (copies)
        run_on_library_thread(release_copies, copies);
}

/* For a fence between nodes, the library makes two copies of a rank's data, and frees one. */
static pmix_status_t fetch(PEER_PARAMETER const pmix_proc_t *proc, pmix_scope_t scope, bool copies,
                           const char *key, pmix_info_t *info, size_t count, pmix_list_t *values)
{
    pmix_status_t status = real.fetch(PEER_ARGUMENT proc, scope, copies, key, info, count, values);
    if (scope == PMIX_REMOTE && copies && !key)
        watch_copies(values);
    return status;
}

/* Clients of OpenPMIx 4.1 and later share these modules with the server. */
void leaks_plug(void)
{
    if (!internals_match())
        return;
    pmix_personality_t *modules = &pmix_globals.mypeer->nptr->compat;
    real.pack = modules->bfrops->pack;
    real.unpack = modules->bfrops->unpack;
    real.store_modex = modules->gds->store_modex;
    real.fetch = modules->gds->fetch;
    modules->bfrops->pack = pack;
    modules->bfrops->unpack = unpack;
    modules->gds->store_modex = store_fence_result;
    modules->gds->fetch = fetch;
}

#else

void leaks_plug(void)
{
}

#endif
