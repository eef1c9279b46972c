/* A rank in the trace: one process, with a stream for each thread that a sample shows, those of its
 * descendants too. Its first thread lasts as long as the rank, and carries the rank's figures. */
#ifndef PLUGINS_EVENT_OVNI_RANK_H
#define PLUGINS_EVENT_OVNI_RANK_H

#include "orted/event.h"
#include "plugins/event/ovni_loom.h"

struct ovni_job {
    uint32_t id, size;
    uint32_t first_app_id;
};

struct ovni_rank *ovni_rank_begin(struct ovni_writer *writer, struct ovni_loom *loom,
                                  const struct ovni_job *job, const struct orted_rank_start *start);
void ovni_rank_sample(struct ovni_rank *rank, const struct orted_sample *sample);

/* Also frees it. `exit` is NULL if that event never came. */
void ovni_rank_end(struct ovni_rank *rank, const struct orted_rank_exit *exit);

#endif
