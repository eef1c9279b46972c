/* Copies prun's stdin to a pipe that the root reads, for ranks that cannot have the real one.
 *
 * prun does this, and on a thread, because the read may block, and because only a process in the
 * terminal's foreground may take what is typed. */
#ifndef ORTED_TOOLS_STDIN_COPY_H
#define ORTED_TOOLS_STDIN_COPY_H

#include "opal/util/error.h"

/* Takes over `pipe_fd`. */
bool stdin_copy_start(int pipe_fd, struct error *err);

#endif
