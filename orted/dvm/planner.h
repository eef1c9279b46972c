/* Turns a job's spec into its plan at the root: finds the hosts, says which need a daemon and what
 * those must report, and places the ranks. */
#ifndef ORTED_DVM_PLANNER_H
#define ORTED_DVM_PLANNER_H

#include "orted/dvm/daemon.h"
#include "orted/dvm/hosts.h"
#include "orted/job/atlas.h"

struct planner {
    struct job_spec spec;
    struct mapping mapping;
    struct hosts hosts;
    hwloc_topology_t assumed;     /* --topology */
    hwloc_topology_t *topologies; /* by host */
    struct placement placement;
    struct atlas atlas; /* only if it is to be shown, or might fail */
    bool is_shown, is_placed;
};

/* Takes the spec, and fills in the roster. It places the ranks if it can do that already. */
bool planner_begin(struct planner *planner, struct job_spec *spec, struct msg_welcome *roster,
                   struct error *err);

/* Places them, if that had to wait for the survey. */
bool planner_finish(struct planner *planner, struct survey *survey, struct error *err);

/* Gives away the spec, so the atlas can no longer be used. The plan's stdio is left to the caller.
 */
void planner_make_plan(struct planner *planner, const struct daemon *daemon, uint32_t id,
                       struct job_plan *plan);
void planner_clear(struct planner *planner);

#endif
