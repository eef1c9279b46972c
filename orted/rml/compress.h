/* Deflates a frame where that gets it to its receivers sooner. */
#ifndef ORTED_RML_COMPRESS_H
#define ORTED_RML_COMPRESS_H

#include "orted/proto/message.h"

/* Returns `frame`; or releases it, and returns a MSG_COMPRESSED that holds it. */
struct frame *compress_if_faster(struct frame *frame, struct envelope envelope, uint32_t receivers);

/* The original frame's bytes, which the caller frees; NULL if they are damaged. */
uint8_t *compress_restore(const struct msg_compressed *message);

#endif
