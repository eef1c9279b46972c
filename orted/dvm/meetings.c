#include "orted/dvm/meetings.h"

#include <stdlib.h>
#include <string.h>
#include <utlist.h>

#include "opal/event/loop.h"
#include "opal/util/bytebuf.h"
#include "orted/rml/requests.h"

struct member {
    uint32_t job, rank;
};

struct guest {
    uint32_t daemon, job, request;
};

struct meeting {
    struct meetings *all;
    uint8_t kind;
    struct member *members; /* ascending */
    size_t count;
    struct idset awaited; /* daemons */
    struct bytebuf guests, data;
    struct watch *deadline;
    struct meeting *prev, *next;
};

static int compare_members(const void *a, const void *b)
{
    const struct member *left = a, *right = b;
    if (left->job != right->job)
        return left->job < right->job ? -1 : 1;
    return (left->rank > right->rank) - (left->rank < right->rank);
}

static const struct submission *find_job(const struct submission *jobs, const char *name,
                                         uint32_t id)
{
    for (; jobs; jobs = jobs->next) {
        const struct job *job = root_job_placed(jobs->job);
        if (job && (name ? strcmp(job->plan.name, name) == 0 : jobs->id == id))
            break;
    }
    return jobs;
}

static bool list_members(struct meeting *meeting, const struct submission *jobs,
                         const struct msg_meet *request)
{
    struct bytebuf members = {0};
    bool ok = request->jobs.count == request->rank_count && request->rank_count > 0;
    for (size_t i = 0; i < request->rank_count && ok; i++) {
        const struct submission *owner = find_job(jobs, request->jobs.items[i], 0);
        const struct job *job = owner ? root_job_placed(owner->job) : NULL;
        uint32_t rank = request->ranks[i];
        ok = job && (rank == EVERY_RANK || rank < job->size);
        uint32_t end = !ok ? 0 : rank == EVERY_RANK ? job->size : rank + 1;
        for (rank = rank == EVERY_RANK ? 0 : rank; rank < end; rank++) {
            bytebuf_add(&members, &(struct member){owner->id, rank}, sizeof(struct member));
            idset_add(&meeting->awaited, job_daemon_of(job, rank));
        }
    }
    meeting->members = (struct member *)members.data;
    meeting->count = members.size / sizeof(struct member);
    if (meeting->members)
        qsort(meeting->members, meeting->count, sizeof(struct member), compare_members);
    return ok;
}

static void destroy(struct meeting *meeting)
{
    DL_DELETE(meeting->all->open, meeting);
    watch_destroy(meeting->deadline);
    idset_clear(&meeting->awaited);
    bytebuf_clear(&meeting->guests);
    bytebuf_clear(&meeting->data);
    free(meeting->members);
    free(meeting);
}

static void answer_all(struct meeting *meeting, struct msg_kin_answer answer)
{
    const struct guest *guests = (const struct guest *)meeting->guests.data;
    for (size_t i = 0; i < meeting->guests.size / sizeof *guests; i++) {
        answer.job = guests[i].job;
        answer.request = guests[i].request;
        tree_send(meeting->all->daemon->tree, guests[i].daemon, MSG_KIN_ANSWER, &answer);
    }
    destroy(meeting);
}

static void on_deadline(void *arg)
{
    answer_all(arg, (struct msg_kin_answer){.end = REQUEST_TIMED_OUT});
}

/* The plans let each daemon find the ranks of the jobs that it does not host. */
static void complete(struct meeting *meeting, const struct submission *jobs)
{
    struct bytebuf plans = {0};
    for (size_t i = 0; i < meeting->count && meeting->kind != MEET_DISCONNECT; i++) {
        uint32_t id = meeting->members[i].job;
        if (i == 0 || id != meeting->members[i - 1].job)
            bytebuf_add(&plans, &root_job_placed(find_job(jobs, NULL, id)->job)->plan,
                        sizeof(struct job_plan));
    }
    answer_all(meeting,
               (struct msg_kin_answer){.end = REQUEST_ANSWERED,
                                       .data = {meeting->data.data, meeting->data.size},
                                       .plans = (struct job_plan *)plans.data,
                                       .plan_count = plans.size / sizeof(struct job_plan)});
    bytebuf_clear(&plans);
}

static bool has_lost_member(const struct meeting *meeting, const struct submission *jobs)
{
    for (size_t i = 0; i < meeting->count; i++) {
        const struct submission *owner = find_job(jobs, NULL, meeting->members[i].job);
        if (!owner || root_job_rank_has_ended(owner->job, meeting->members[i].rank))
            return true;
    }
    return false;
}

void meetings_review(struct meetings *all, const struct submission *jobs)
{
    for (struct meeting *meeting = all->open, *next; meeting; meeting = next) {
        next = meeting->next;
        if (has_lost_member(meeting, jobs))
            answer_all(meeting, (struct msg_kin_answer){.end = REQUEST_UNREACHABLE});
    }
}

static bool is_for(const struct meeting *open, const struct meeting *asked, uint32_t from)
{
    return open->kind == asked->kind && open->count == asked->count &&
           idset_has(&open->awaited, from) &&
           memcmp(open->members, asked->members, asked->count * sizeof(struct member)) == 0;
}

void meetings_join(struct meetings *all, const struct submission *jobs, uint32_t from,
                   const struct msg_meet *request)
{
    struct meeting *asked = xmalloc(sizeof *asked);
    *asked = (struct meeting){
        .all = all, .kind = request->kind, .deadline = watch_timer(on_deadline, asked)};
    DL_APPEND(all->open, asked);
    bool is_valid = list_members(asked, jobs, request);
    struct meeting *meeting = is_valid ? all->open : asked;
    while (meeting != asked && !is_for(meeting, asked, from))
        meeting = meeting->next;
    if (meeting != asked)
        destroy(asked);
    bytebuf_add(&meeting->guests, &(struct guest){from, request->job, request->request},
                sizeof(struct guest));
    /* Past the limit the answer fails the jobs, so nothing more need be kept. */
    if (meeting->data.size <= LINK_MAX_FRAME)
        bytebuf_add(&meeting->data, request->data.data, request->data.size);
    idset_remove(&meeting->awaited, from);
    if (!is_valid || has_lost_member(meeting, jobs))
        answer_all(meeting, (struct msg_kin_answer){.end = REQUEST_UNREACHABLE});
    else if (meeting->awaited.count == 0)
        complete(meeting, jobs);
    else if (request->timeout > 0 && !watch_is_pending(meeting->deadline))
        watch_after(meeting->deadline, request->timeout);
}
