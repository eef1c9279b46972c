/* How eu-stack or gdb is asked for a process's stack, and what its answer means. */
#ifndef ORTED_SENSOR_DEBUGGER_H
#define ORTED_SENSOR_DEBUGGER_H

#include <sys/types.h>

#include "opal/util/error.h"

/* Starts the first that is installed, with all its output on `fd`. Returns its pid, or -1. */
pid_t debugger_start(pid_t target, int fd, struct error *err);

/* The functions in either one's output, one a line; or else its complaint, in parentheses. The
 * caller frees it. */
char *debugger_read_stack(const char *output);

#endif
