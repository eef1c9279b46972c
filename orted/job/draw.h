/* Shows an atlas, as a drawing for people or as JSON, a piece at a time. */
#ifndef ORTED_JOB_DRAW_H
#define ORTED_JOB_DRAW_H

#include "opal/util/bytebuf.h"
#include "orted/job/atlas.h"

struct drawing *drawing_create(const struct atlas *atlas, bool as_json);
void drawing_destroy(struct drawing *drawing);

/* Adds the next piece. Returns whether there are more. */
bool drawing_continue(struct drawing *drawing, struct bytebuf *out);

#endif
