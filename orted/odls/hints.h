/* Variables that make MPI libraries start faster and leave nothing behind.
 *
 * The root decides, so that they are the same on all nodes. A hint leaves out only what cannot
 * work on the hardware, and is not given where it would change what the user or the site chose. */
#ifndef ORTED_ODLS_HINTS_H
#define ORTED_ODLS_HINTS_H

#include "orted/job/job.h"

/* Fills in the plan's hints and folder variables. `devices`: the kinds that any node has.
 * `is_alone`: the root is the only daemon. */
void hints_decide(struct job_plan *plan, uint32_t devices, bool is_alone);

#endif
