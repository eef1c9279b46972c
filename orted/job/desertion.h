/* Notices when ranks of an MPI job can only be waiting for one that has exited. */
#ifndef ORTED_JOB_DESERTION_H
#define ORTED_JOB_DESERTION_H

#include "opal/util/idset.h"
#include "orted/job/report.h"

/* All zero is a job that has not begun. */
struct desertion {
    struct idset joined_nodes; /* that have a rank between MPI_Init and MPI_Finalize */
    uint32_t most_joins;
    struct rank_report earliest; /* of the ranks that exited, the one that came least far */
    bool has_exit;
};

void desertion_note(struct desertion *desertion, const struct job *job,
                    const struct rank_report *report);

/* The rank that others miss now, or NULL. */
const struct rank_report *desertion_culprit(const struct desertion *desertion);
void desertion_clear(struct desertion *desertion);

#endif
