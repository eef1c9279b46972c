/* Reads the line-based files that people write, however their editor saved them. */
#ifndef OPAL_UTIL_TEXTFILE_H
#define OPAL_UTIL_TEXTFILE_H

#include <sys/types.h>

#include "opal/util/error.h"

#define TEXTFILE_MAX_BYTES ((size_t)64 << 20)

/* From now on /dev/stdin and /dev/fd/N are those of another process, for which files are read. */
void textfile_borrow_descriptors(pid_t owner);

/* From now on, a pipe that stays silent for that long is an error. */
void textfile_limit_wait(int milliseconds);

/* `line` may be changed, and lasts for the call. */
typedef bool textfile_line_fn(void *arg, char *line, struct error *err);

/* Calls `on_line` for each line that holds something, without the byte-order mark, line end,
 * surrounding white space and comment (from a '#' that starts the line or follows white space).
 * Stops at the first error, and puts "path:line: " before its text. */
bool textfile_read(const char *path, textfile_line_fn *on_line, void *arg, struct error *err);

#endif
