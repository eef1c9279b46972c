/* One run of a launch command, such as ssh or srun, with what it prints on stderr. */
#ifndef ORTED_DVM_LAUNCHER_H
#define ORTED_DVM_LAUNCHER_H

#include "opal/proc/reap.h"
#include "opal/util/error.h"
#include "opal/util/strv.h"

struct launcher;

/* `stdio_fd` is our end of its stdin and stdout, which the caller then owns. */
struct launcher *launcher_start(const struct strv *command, reap_fn *on_exit, void *arg,
                                int *stdio_fd, struct error *err);

/* Accepts NULL. It leaves the process to the guardian. */
void launcher_destroy(struct launcher *launcher);

bool launcher_is_running(const struct launcher *launcher);
void launcher_terminate(const struct launcher *launcher);

/* The end of its stderr, as one line. It lasts until the next call. */
const char *launcher_errors(struct launcher *launcher);

#endif
