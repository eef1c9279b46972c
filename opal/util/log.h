/* One-line messages on stderr. Control characters are escaped, since names come from users. */
#ifndef OPAL_UTIL_LOG_H
#define OPAL_UTIL_LOG_H

#include <stdbool.h>

#include "opal/util/alloc.h"

/* `prefix` starts every line, and must outlive the calls. */
void log_set_prefix(const char *prefix);
void log_set_verbose(bool verbose);
bool log_is_verbose(void);

void log_error(const char *format, ...) PRINTF_LIKE(1, 2);

/* Prints only when verbose. */
void log_debug(const char *format, ...) PRINTF_LIKE(1, 2);

#endif
