/* The record of a batch's finished lines, from which it resumes. docs/dvm.md has the format. */
#ifndef ORTED_TOOLS_BATCH_LOG_H
#define ORTED_TOOLS_BATCH_LOG_H

#include "opal/util/error.h"

struct batch_log {
    const char *path; /* NULL: there is none, and the functions do nothing */
    int fd;
    struct batch_success *successes;
};

bool batch_log_open(struct batch_log *log, const char *path, struct error *err);
/* Also after a failure to open. */
void batch_log_close(struct batch_log *log);

/* Whether the line has succeeded. Each record answers once, since lines may repeat. */
bool batch_log_take_success(struct batch_log *log, const char *line);
bool batch_log_add(struct batch_log *log, const char *line, int status, struct error *err);

#endif
