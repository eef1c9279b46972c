/* Takes the stacks of ranks with debuggers, a few at a time, beside the loop. */
#ifndef ORTED_SENSOR_STACKS_H
#define ORTED_SENSOR_STACKS_H

#include "opal/event/loop.h"
#include "orted/job/reading.h"

/* Sets `stack` in each reading of a running rank, and borrows them until it calls `on_done`: later,
 * and within 30 seconds. */
void stacks_take(struct rank_reading *readings, size_t count, watch_fn *on_done, void *arg);

#endif
