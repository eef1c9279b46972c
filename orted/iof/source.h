/* Reads one stream of one local rank, and passes it to a flow in whole lines. */
#ifndef ORTED_IOF_SOURCE_H
#define ORTED_IOF_SOURCE_H

#include "orted/iof/flow.h"

struct source;

/* Takes over `fd`, which is non-blocking. */
struct source *source_create(struct flow *flow, const struct job *job, uint32_t rank,
                             uint8_t stream, int fd);

/* Both accept NULL. Destroying does not tell the flow, which must be destroyed too. */
void source_destroy(struct source *source);
void source_close(struct source *source);

/* Passes on what the rank wrote before it ended, so that it precedes the news of that. */
void source_catch_up(struct source *source);

/* From now on even a lone rank's lines are kept whole. */
void source_expect_company(struct source *source);

/* Ends the stream as soon as it is empty, even if some process still holds it open. */
void source_cut(struct source *source);

#endif
