#include "orted/rml/requests.h"

#include <stdlib.h>
#include <uthash.h>

#include "opal/event/loop.h"
#include "opal/util/alloc.h"

struct request {
    uint32_t id;
    uint32_t daemon;
    struct requests *table;
    struct watch *deadline;
    request_fn *fn;
    void *arg;
    UT_hash_handle hh;
};

static void on_deadline(void *arg)
{
    const struct request *request = arg;
    requests_end(request->table, request->id, REQUEST_TIMED_OUT, NULL);
}

uint32_t requests_add(struct requests *table, uint32_t daemon, double timeout, request_fn *fn,
                      void *arg)
{
    struct request *request = xmalloc(sizeof *request);
    *request = (struct request){
        .id = ++table->last_id, .daemon = daemon, .table = table, .fn = fn, .arg = arg};
    if (timeout > 0) {
        request->deadline = watch_timer(on_deadline, request);
        watch_after(request->deadline, timeout);
    }
    HASH_ADD(hh, table->open, id, sizeof request->id, request);
    return request->id;
}

void requests_end(struct requests *table, uint32_t id, enum request_end end, void *answer)
{
    struct request *request;
    HASH_FIND(hh, table->open, &id, sizeof id, request);
    if (!request)
        return;
    HASH_DEL(table->open, request);
    watch_destroy(request->deadline);
    request->fn(request->arg, end, end == REQUEST_ANSWERED ? answer : NULL);
    free(request);
}

void requests_fail_subtree(struct requests *table, struct shape shape, uint32_t top)
{
    /* By id, since a callback may end any other request. */
    uint32_t *ids = xcalloc(HASH_COUNT(table->open), sizeof *ids);
    size_t count = 0;
    for (const struct request *request = table->open; request; request = request->hh.next)
        if (shape_is_within(shape, request->daemon, top))
            ids[count++] = request->id;
    for (size_t i = 0; i < count; i++)
        requests_end(table, ids[i], REQUEST_UNREACHABLE, NULL);
    free(ids);
}
