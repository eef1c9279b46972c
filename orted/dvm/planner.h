/* Turns a job's spec into its plan at the root. */
#ifndef ORTED_DVM_PLANNER_H
#define ORTED_DVM_PLANNER_H

#include "orted/dvm/cluster.h"
#include "orted/job/atlas.h"

struct planner {
    struct cluster *cluster;
    struct job_spec spec;
    struct mapping mapping;
    struct placement placement;
    struct atlas atlas; /* only if it is to be shown, might fail, or is in a DVM */
    bool is_shown, is_placed;
};

/* Takes the spec. */
bool planner_init(struct planner *planner, struct cluster *cluster, struct job_spec *spec,
                  struct error *err);

/* For a job with daemons of its own: finds its hosts, and fills in the roster with those that need
 * a daemon and what they must report. It places the ranks if it can do that already. */
bool planner_choose_daemons(struct planner *planner, struct msg_welcome *roster, struct error *err);

/* Places them, if that had to wait for the survey. */
bool planner_finish(struct planner *planner, struct survey *survey, struct error *err);

/* Replaces any earlier placement. */
bool planner_place(struct planner *planner, const struct site *site, struct error *err);

/* Gives away the spec, so the atlas can no longer be used. The plan's stdio is left to the caller.
 */
void planner_make_plan(struct planner *planner, const struct daemon *daemon, uint32_t id,
                       struct job_plan *plan);
void planner_clear(struct planner *planner);

#endif
