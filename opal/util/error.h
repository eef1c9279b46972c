/* An error is a sentence for the user. It is built where the facts are, and printed once. */
#ifndef OPAL_UTIL_ERROR_H
#define OPAL_UTIL_ERROR_H

#include <stdbool.h>

#include "opal/util/alloc.h"

struct error {
    char text[1024];
};

/* Both return false, so that a function can `return error_set(...)`. `err` may be NULL, and
 * `err->text` may be among the arguments. error_errno appends ": " and the text for errno. */
bool error_set(struct error *err, const char *format, ...) PRINTF_LIKE(2, 3);
bool error_errno(struct error *err, const char *format, ...) PRINTF_LIKE(2, 3);

#endif
