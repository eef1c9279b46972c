/* Keeps the ranks' output in files on the launching host: each rank's own bytes in
 * FOLDER/JOB/rank.N/stdout and stderr, and labelled lines in the files that patterns name. */
#ifndef ORTED_IOF_RANKFILES_H
#define ORTED_IOF_RANKFILES_H

#include "orted/iof/writer.h"
#include "orted/job/job.h"
#include "orted/proto/message.h"

struct rankfiles;

/* Makes all the files, empty, so that none is left from an earlier run. Borrows the job. */
struct rankfiles *rankfiles_create(const struct job *job, struct error *err);
void rankfiles_destroy(struct rankfiles *files);

/* The first adds a piece to a writer's buffer. The second is that writer's function. */
void rankfiles_encode(struct rankfiles *files, struct bytebuf *buffer,
                      const struct msg_output *piece);
writer_fn rankfiles_write;

/* The file to blame, once the writer has failed. */
const char *rankfiles_last_path(const struct rankfiles *files);

#endif
