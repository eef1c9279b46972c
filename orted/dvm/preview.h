/* Writes the drawing of a placement to the submitter, no faster than that is read. */
#ifndef ORTED_DVM_PREVIEW_H
#define ORTED_DVM_PREVIEW_H

#include "orted/job/atlas.h"

/* `error` is the errno of a failed write, or 0. It may destroy the preview. */
typedef void preview_done_fn(void *arg, int error);

/* Borrows the atlas and the descriptor. */
struct preview *preview_start(const struct atlas *atlas, bool as_json, int fd,
                              preview_done_fn *on_done, void *arg, struct error *err);
void preview_destroy(struct preview *preview);

#endif
