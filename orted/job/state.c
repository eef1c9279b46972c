#include "orted/job/state.h"

#include "opal/util/alloc.h"

static const struct {
    enum job_state from;
    enum job_event event;
    enum job_state to;
} transitions[] = {
    {JOB_WAITING, ON_LAUNCH, JOB_RUNNING},      {JOB_WAITING, ON_STOP, JOB_DONE},
    {JOB_RUNNING, ON_STOP, JOB_ENDING},         {JOB_RUNNING, ON_RANKS_ENDED, JOB_DRAINING},
    {JOB_ENDING, ON_RANKS_ENDED, JOB_DRAINING}, {JOB_DRAINING, ON_OUTPUT_DONE, JOB_DONE},
};

bool job_state_advance(enum job_state *state, enum job_event event)
{
    for (size_t i = 0; i < ARRAY_LEN(transitions); i++) {
        if (transitions[i].from == *state && transitions[i].event == event) {
            *state = transitions[i].to;
            return true;
        }
    }
    return false;
}
