#include "opal/util/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

PRINTF_LIKE(3, 0)
static void build(struct error *err, const char *cause, const char *format, va_list args)
{
    if (!err)
        return;
    struct error built;
    vsnprintf(built.text, sizeof built.text, format, args);
    size_t length = strlen(built.text);
    if (cause)
        snprintf(built.text + length, sizeof built.text - length, ": %s", cause);
    *err = built;
}

bool error_set(struct error *err, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    build(err, NULL, format, args);
    va_end(args);
    return false;
}

bool error_errno(struct error *err, const char *format, ...)
{
    int cause = errno;
    va_list args;
    va_start(args, format);
    build(err, err ? strerror(cause) : NULL, format, args);
    va_end(args);
    errno = cause;
    return false;
}
