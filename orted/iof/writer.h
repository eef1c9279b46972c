/* Writes on a thread of its own, so that the loop never waits for a reader or a disk.
 *
 * The submitter's descriptors cannot be made non-blocking: its shell shares them. The loop fills
 * one buffer while the thread writes the other. The thread starts with the first byte. */
#ifndef ORTED_IOF_WRITER_H
#define ORTED_IOF_WRITER_H

#include "opal/event/loop.h"
#include "opal/util/bytebuf.h"
#include "opal/util/error.h"

struct writer;

/* Runs on the thread, and may block. It sets errno on failure, and may be cancelled. */
typedef bool writer_fn(void *arg, const uint8_t *data, size_t size);

/* `on_change` runs on the loop: after a failure, and when what the last call to writer_is_full or
 * writer_is_idle was waiting for may have come. */
struct writer *writer_create(writer_fn *write, void *write_arg, watch_fn *on_change, void *arg,
                             struct error *err);

/* Drops what has not been written. */
void writer_destroy(struct writer *writer);

/* Add to the buffer between these two calls. */
struct bytebuf *writer_begin(struct writer *writer);
void writer_commit(struct writer *writer);

bool writer_is_full(struct writer *writer);
bool writer_is_idle(struct writer *writer);

/* The errno of the failure after which everything is dropped, or 0. */
int writer_error(struct writer *writer);

#endif
