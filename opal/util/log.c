#include "opal/util/log.h"

#include <stdarg.h>
#include <stdio.h>

#include "opal/util/text.h"

static const char *line_prefix = "orted";
static bool is_verbose;

void log_set_prefix(const char *prefix)
{
    line_prefix = prefix;
}

void log_set_verbose(bool verbose)
{
    is_verbose = verbose;
}

bool log_is_verbose(void)
{
    return is_verbose;
}

/* Allocates nothing, because it also reports a lack of memory. */
PRINTF_LIKE(1, 0) static void print_line(const char *format, va_list args)
{
    char raw[2048];
    char safe[2 * sizeof raw];
    vsnprintf(raw, sizeof raw, format, args);
    fprintf(stderr, "%s: %s\n", line_prefix, text_printable(safe, sizeof safe, raw));
}

void log_error(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    print_line(format, args);
    va_end(args);
}

void log_debug(const char *format, ...)
{
    if (!is_verbose)
        return;
    va_list args;
    va_start(args, format);
    print_line(format, args);
    va_end(args);
}
