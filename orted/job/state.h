/* The life of a job at the root. */
#ifndef ORTED_JOB_STATE_H
#define ORTED_JOB_STATE_H

#include <stdbool.h>

enum job_state {
    JOB_WAITING,  /* for its daemons */
    JOB_RUNNING,  /* its ranks start and run */
    JOB_ENDING,   /* its ranks were told to end */
    JOB_DRAINING, /* no rank is left, but output may be */
    JOB_DONE,
};

enum job_event { ON_LAUNCH, ON_STOP, ON_RANKS_ENDED, ON_OUTPUT_DONE };

/* Returns false, and leaves the state, if the event means nothing in it. */
bool job_state_advance(enum job_state *state, enum job_event event);

#endif
