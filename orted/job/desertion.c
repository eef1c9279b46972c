#include "orted/job/desertion.h"

#include <sys/param.h>

/* Counts calls of MPI_Init and MPI_Finalize. */
static uint64_t steps_of(const struct rank_report *report)
{
    return 2 * (uint64_t)report->joins - (report->wireup == WIREUP_JOINED);
}

void desertion_note(struct desertion *desertion, const struct job *job,
                    const struct rank_report *report)
{
    uint32_t node = job->node_of[report->rank];
    desertion->most_joins = MAX(desertion->most_joins, report->joins);
    if (report->event == RANK_FIRST_JOINED)
        idset_add(&desertion->joined_nodes, node);
    if (report->event == RANK_LAST_LEFT || report->event == RANK_DROPPED)
        idset_remove(&desertion->joined_nodes, node);
    if (report->event != RANK_EXITED)
        return;
    /* With --keep-going, ranks may outlive a peer that had joined. But none gets through MPI_Init
     * without one that has gone. */
    struct rank_report exit = *report;
    exit.text = NULL;
    if (job->plan.spec.keep_going && exit.wireup == WIREUP_JOINED)
        exit.wireup = WIREUP_FINALIZED;
    if (!desertion->has_exit || steps_of(&exit) < steps_of(&desertion->earliest))
        desertion->earliest = exit;
    desertion->has_exit = true;
}

const struct rank_report *desertion_culprit(const struct desertion *desertion)
{
    bool is_missed = desertion->has_exit && desertion->joined_nodes.count > 0 &&
                     steps_of(&desertion->earliest) < 2 * (uint64_t)desertion->most_joins;
    return is_missed ? &desertion->earliest : NULL;
}

void desertion_clear(struct desertion *desertion)
{
    idset_clear(&desertion->joined_nodes);
}
