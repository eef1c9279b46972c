/* Keeps each rank's output in FOLDER/JOB/rank.N/stdout and stderr, on the launching host. */
#ifndef ORTED_IOF_RANKFILES_H
#define ORTED_IOF_RANKFILES_H

#include "orted/iof/writer.h"
#include "orted/proto/message.h"

struct rankfiles;

/* Makes all the files, empty, so that none is left from an earlier run. */
struct rankfiles *rankfiles_create(const struct job *job, struct error *err);
void rankfiles_destroy(struct rankfiles *files);

/* The first adds a piece to a writer's buffer. The second is that writer's function. */
void rankfiles_encode(struct bytebuf *buffer, const struct msg_output *piece);
writer_fn rankfiles_write;

#endif
