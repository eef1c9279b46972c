#include "orted/dvm/inquest.h"

#include <stdlib.h>

#include "orted/dvm/sweep.h"
#include "orted/job/hang.h"

struct inquest {
    struct root_job *job;
    struct error words;
    struct hang hang;
    struct sweep *sweep;
};

static void on_readings(void *arg, uint32_t daemon, struct msg_readings *readings)
{
    struct inquest *inquest = arg;
    for (size_t i = 0; i < readings->rank_count; i++)
        if (readings->ranks[i].total.name.rank < root_job_placed(inquest->job)->size)
            hang_note(&inquest->hang, &readings->ranks[i]);
}

void inquest_conclude(struct inquest *inquest)
{
    struct strv lines = {0};
    if (!inquest->sweep)
        return;
    sweep_destroy(inquest->sweep);
    inquest->sweep = NULL;
    root_job_give_cause(inquest->job, inquest->words.text);
    hang_list_stacks(&inquest->hang, &lines);
    for (size_t i = 0; i < lines.count; i++)
        root_job_say(inquest->job, lines.items[i]);
    strv_clear(&lines);
    root_job_end_late(inquest->job, NULL);
}

static void on_swept(void *arg)
{
    struct inquest *inquest = arg;
    hang_describe(&inquest->hang, root_job_placed(inquest->job)->size, &inquest->words);
    inquest_conclude(inquest);
}

struct inquest *inquest_start(struct daemon *root, struct root_job *job, const char *text)
{
    static const struct sweep_handlers handlers = {on_readings, on_swept};
    const struct job_plan *plan = &root_job_placed(job)->plan;
    struct inquest *inquest = xcalloc(1, sizeof *inquest);
    inquest->job = job;
    if (!root_job_is_running(job)) {
        root_job_end_late(job, text);
        return inquest;
    }
    struct msg_probe probe = {.job = plan->id,
                              .wants = PROBE_RANKS | PROBE_USE | PROBE_FENCES |
                                       (plan->spec.traces_stacks ? PROBE_STACKS : 0)};
    struct idset daemons = {0};
    sweep_add_job(&daemons, root_job_placed(job));
    error_set(&inquest->words, "%s", text);
    root_job_doom(job, EXIT_LIMIT);
    inquest->sweep = sweep_start(root, &daemons, &probe, &handlers, inquest);
    return inquest;
}

void inquest_destroy(struct inquest *inquest)
{
    if (!inquest)
        return;
    sweep_destroy(inquest->sweep);
    hang_clear(&inquest->hang);
    free(inquest);
}
