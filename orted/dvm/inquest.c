#include "orted/dvm/inquest.h"

#include <stdlib.h>
#include <utlist.h>

#include "orted/dvm/intake.h"
#include "orted/dvm/sweep.h"
#include "orted/job/hang.h"

/* One job of the family. It may end, and be freed, while its daemons are asked. */
struct subject {
    struct inquest *inquest;
    uint32_t id, size;
    struct hang hang;
    struct sweep *sweep;
    bool is_swept;
    struct subject *next;
};

struct inquest {
    struct root_job *job;
    struct error words;
    struct subject *subjects; /* none once it is concluded */
};

static void forget_subjects(struct inquest *inquest)
{
    for (struct subject *each = inquest->subjects, *next; each; each = next) {
        next = each->next;
        sweep_destroy(each->sweep);
        hang_clear(&each->hang);
        free(each);
    }
    inquest->subjects = NULL;
}

static void describe(struct subject *subject, struct strv *lines)
{
    struct inquest *inquest = subject->inquest;
    if (subject->id == root_job_placed(inquest->job)->plan.id) {
        hang_describe(&subject->hang, subject->size, &inquest->words);
    } else {
        struct error words;
        error_set(&words, "it has spawned job %u", subject->id);
        hang_describe(&subject->hang, subject->size, &words);
        strv_add(lines, words.text);
    }
    hang_list_stacks(&subject->hang, lines);
}

void inquest_conclude(struct inquest *inquest)
{
    struct strv lines = {0};
    if (!inquest->subjects)
        return;
    for (struct subject *each = inquest->subjects; each; each = each->next)
        if (each->is_swept)
            describe(each, &lines);
    forget_subjects(inquest);
    root_job_give_cause(inquest->job, inquest->words.text);
    for (size_t i = 0; i < lines.count; i++)
        root_job_say(inquest->job, lines.items[i]);
    strv_clear(&lines);
    root_job_end_late(inquest->job, NULL);
}

static void on_readings(void *arg, uint32_t daemon, struct msg_readings *readings)
{
    struct subject *subject = arg;
    for (size_t i = 0; i < readings->rank_count; i++)
        if (readings->ranks[i].total.name.rank < subject->size)
            hang_note(&subject->hang, &readings->ranks[i]);
}

static void on_swept(void *arg)
{
    struct subject *subject = arg, *awaited;
    subject->is_swept = true;
    LL_SEARCH_SCALAR(subject->inquest->subjects, awaited, is_swept, false);
    if (!awaited)
        inquest_conclude(subject->inquest);
}

static void add_subject(struct inquest *inquest, struct daemon *root, const struct job *job)
{
    static const struct sweep_handlers handlers = {on_readings, on_swept};
    struct msg_probe probe = {.job = job->plan.id,
                              .wants = PROBE_RANKS | PROBE_USE | PROBE_FENCES |
                                       (job->plan.spec.traces_stacks ? PROBE_STACKS : 0)};
    struct idset daemons = {0};
    struct subject *subject = xmalloc(sizeof *subject);
    *subject = (struct subject){.inquest = inquest, .id = job->plan.id, .size = job->size};
    sweep_add_job(&daemons, job);
    subject->sweep = sweep_start(root, &daemons, &probe, &handlers, subject);
    LL_APPEND(inquest->subjects, subject);
}

struct inquest *inquest_start(struct daemon *root, struct root_job *job, const char *text)
{
    struct inquest *inquest = xcalloc(1, sizeof *inquest);
    inquest->job = job;
    error_set(&inquest->words, "%s", text);
    for (const struct submission *each = root->root->queue.jobs; each; each = each->next)
        if (each->leader->job == job && root_job_is_running(each->job))
            add_subject(inquest, root, root_job_placed(each->job));
    if (inquest->subjects)
        root_job_doom(job, EXIT_LIMIT);
    else
        root_job_end_late(job, text);
    return inquest;
}

void inquest_destroy(struct inquest *inquest)
{
    if (inquest)
        forget_subjects(inquest);
    free(inquest);
}
