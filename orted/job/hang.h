/* Says what the ranks of a job were doing when its time ran out. */
#ifndef ORTED_JOB_HANG_H
#define ORTED_JOB_HANG_H

#include "opal/util/idset.h"
#include "opal/util/strv.h"
#include "orted/job/reading.h"

/* All zero is empty. */
struct hang {
    struct idset groups[6]; /* of ranks, by what they do */
    struct idset seen, in_fence, not_joined;
    bool has_joined;
    struct stack_group *stacks;
};

void hang_note(struct hang *hang, const struct rank_reading *reading);
void hang_clear(struct hang *hang);

/* Adds the ranks' states to `words`. `size` is the job's. */
void hang_describe(const struct hang *hang, uint32_t size, struct error *words);
/* Adds a heading and the functions for each distinct stack, the rarest first. */
void hang_list_stacks(struct hang *hang, struct strv *lines);

#endif
