#include "orted/coll/directory.h"

#include <stdlib.h>
#include <string.h>
#include <utlist.h>

#include "opal/event/loop.h"

struct listing {
    struct name name;
    uint32_t job, daemon;
    uint8_t range, persistence;
    bool is_orphan;
    struct listing *prev, *next;
};

struct waiter {
    struct directory *directory;
    const struct team *team;
    struct msg_names request;
    struct watch *deadline;
    struct waiter *prev, *next;
};

static void reply(const struct team *team, const struct msg_names *request, enum name_status status,
                  struct name *names, size_t count)
{
    struct msg_names answer = {.job = request->job,
                               .request = request->request,
                               .status = (uint8_t)status,
                               .names = names,
                               .count = count};
    tree_send(team->tree, job_daemon_of(team->job, request->rank), MSG_NAME_REPLY, &answer);
}

static void drop(struct directory *directory, struct listing *listing)
{
    DL_DELETE(directory->listings, listing);
    dss_free_record(&name_record, &listing->name);
    free(listing);
}

static bool is_visible(const struct listing *listing, const struct job *job, uint32_t rank)
{
    switch (listing->range) {
    case NAME_FOR_RANK:
        return listing->job == job->plan.id && listing->name.rank == rank;
    case NAME_FOR_JOB:
        return listing->job == job->plan.id;
    case NAME_FOR_NODE:
        return listing->daemon == job_daemon_of(job, rank);
    default:
        return true;
    }
}

/* The oldest of those with the narrowest range. */
static struct listing *find(const struct directory *directory, const struct job *job, uint32_t rank,
                            const char *key)
{
    struct listing *best = NULL;
    for (struct listing *listing = directory->listings; listing; listing = listing->next)
        if (strcmp(listing->name.key, key) == 0 && is_visible(listing, job, rank) &&
            (!best || listing->range < best->range))
            best = listing;
    return best;
}

static size_t count_found(const struct directory *directory, const struct job *job,
                          const struct msg_names *request)
{
    size_t count = 0;
    for (size_t i = 0; i < request->count; i++)
        count += find(directory, job, request->rank, request->names[i].key) != NULL;
    return count;
}

static void answer_lookup(struct directory *directory, const struct team *team,
                          const struct msg_names *request)
{
    struct msg_names found = {.names = xcalloc(request->count, sizeof *found.names)};
    for (size_t i = 0; i < request->count; i++) {
        struct listing *listing = find(directory, team->job, request->rank, request->names[i].key);
        if (!listing)
            continue;
        dss_copy_record(&name_record, &found.names[found.count++], &listing->name);
        if (listing->persistence == NAME_UNTIL_READ)
            drop(directory, listing);
    }
    reply(team, request, found.count ? NAME_OK : NAME_NOT_FOUND, found.names, found.count);
    message_free(MSG_NAME_REPLY, &found);
}

static void dismiss(struct waiter *waiter)
{
    DL_DELETE(waiter->directory->waiters, waiter);
    watch_destroy(waiter->deadline);
    message_free(MSG_NAME_REQUEST, &waiter->request);
    free(waiter);
}

/* The time is kept here, so that a lookup which has given up cannot use up a name. */
static void on_deadline(void *arg)
{
    struct waiter *waiter = arg;
    reply(waiter->team, &waiter->request, NAME_TIMED_OUT, NULL, 0);
    dismiss(waiter);
}

static void look_up(struct directory *directory, const struct team *team,
                    const struct msg_names *request)
{
    if (count_found(directory, team->job, request) >= request->awaited) {
        answer_lookup(directory, team, request);
        return;
    }
    struct waiter *waiter = xmalloc(sizeof *waiter);
    *waiter = (struct waiter){directory, team, .deadline = watch_timer(on_deadline, waiter)};
    dss_copy_record(&msg_names_record, &waiter->request, request);
    if (request->timeout > 0)
        watch_after(waiter->deadline, request->timeout);
    DL_APPEND(directory->waiters, waiter);
}

static void wake_waiters(struct directory *directory)
{
    struct waiter *waiter, *next;
    DL_FOREACH_SAFE (directory->waiters, waiter, next) {
        if (count_found(directory, waiter->team->job, &waiter->request) < waiter->request.awaited)
            continue;
        answer_lookup(directory, waiter->team, &waiter->request);
        dismiss(waiter);
    }
}

/* Names that are read once queue up under their key, as the clients of one MPI port do. */
static bool collides(const struct listing *listing, const struct job *job,
                     const struct msg_names *request)
{
    if (listing->range != request->range || !is_visible(listing, job, request->rank) ||
        (listing->persistence == NAME_UNTIL_READ && request->persistence == NAME_UNTIL_READ))
        return false;
    for (size_t i = 0; i < request->count; i++)
        if (strcmp(listing->name.key, request->names[i].key) == 0)
            return true;
    return false;
}

static void add(struct directory *directory, const struct job *job, const struct msg_names *request,
                struct name name)
{
    struct listing *listing = xmalloc(sizeof *listing);
    *listing = (struct listing){.job = job->plan.id,
                                .daemon = job_daemon_of(job, request->rank),
                                .range = request->range,
                                .persistence = request->persistence};
    name.job_name = job->plan.name;
    name.rank = request->rank;
    dss_copy_record(&name_record, &listing->name, &name);
    DL_APPEND(directory->listings, listing);
}

static enum name_status publish(struct directory *directory, const struct job *job,
                                const struct msg_names *request)
{
    struct listing *listing, *next;
    DL_FOREACH (directory->listings, listing) {
        if (!listing->is_orphan && collides(listing, job, request))
            return NAME_TAKEN;
    }
    DL_FOREACH_SAFE (directory->listings, listing, next) {
        if (collides(listing, job, request))
            drop(directory, listing);
    }
    for (size_t i = 0; i < request->count; i++)
        add(directory, job, request, request->names[i]);
    wake_waiters(directory);
    return NAME_OK;
}

/* No keys stand for all that the rank has published. */
static bool is_withdrawn(const struct listing *listing, const struct job *job,
                         const struct msg_names *request)
{
    bool is_ours = listing->job == job->plan.id;
    if (request->count == 0)
        return is_ours && listing->name.rank == request->rank;
    for (size_t i = 0; i < request->count; i++)
        if (strcmp(listing->name.key, request->names[i].key) == 0)
            return (is_ours || listing->is_orphan) && is_visible(listing, job, request->rank);
    return false;
}

static enum name_status unpublish(struct directory *directory, const struct job *job,
                                  const struct msg_names *request)
{
    enum name_status status = request->count ? NAME_NOT_FOUND : NAME_OK;
    struct listing *listing, *next;
    DL_FOREACH_SAFE (directory->listings, listing, next) {
        if (is_withdrawn(listing, job, request)) {
            drop(directory, listing);
            status = NAME_OK;
        }
    }
    return status;
}

void directory_serve(struct directory *directory, const struct team *team,
                     const struct msg_names *request)
{
    if (request->action == NAME_LOOK_UP)
        look_up(directory, team, request);
    else if (request->action == NAME_PUBLISH)
        reply(team, request, publish(directory, team->job, request), NULL, 0);
    else
        reply(team, request, unpublish(directory, team->job, request), NULL, 0);
}

void directory_forget_ranks(struct directory *directory, const struct team *team,
                            const struct idset *ended)
{
    struct waiter *waiter, *next_waiter;
    DL_FOREACH_SAFE (directory->waiters, waiter, next_waiter) {
        if (waiter->team == team && idset_has(ended, waiter->request.rank)) {
            reply(team, &waiter->request, NAME_GONE, NULL, 0);
            dismiss(waiter);
        }
    }
    struct listing *listing, *next;
    DL_FOREACH_SAFE (directory->listings, listing, next) {
        if (listing->job == team->job->plan.id && listing->persistence == NAME_WITH_RANK &&
            idset_has(ended, listing->name.rank))
            drop(directory, listing);
    }
}

static bool outlives_job(const struct listing *listing)
{
    return listing->range > NAME_FOR_JOB && listing->persistence > NAME_WITH_JOB;
}

void directory_forget_job(struct directory *directory, const struct team *team)
{
    struct waiter *waiter, *next_waiter;
    DL_FOREACH_SAFE (directory->waiters, waiter, next_waiter) {
        if (waiter->team == team)
            dismiss(waiter);
    }
    struct listing *listing, *next;
    DL_FOREACH_SAFE (directory->listings, listing, next) {
        if (listing->job != team->job->plan.id)
            continue;
        listing->is_orphan = true;
        if (!outlives_job(listing))
            drop(directory, listing);
    }
}

void directory_clear(struct directory *directory)
{
    while (directory->listings)
        drop(directory, directory->listings);
}
