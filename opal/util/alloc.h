/* Allocation that cannot fail: a process that is out of memory says so and aborts.
 * Sizes that come from outside are checked against a limit before they get here. */
#ifndef OPAL_UTIL_ALLOC_H
#define OPAL_UTIL_ALLOC_H

#include <stddef.h>

#define ARRAY_LEN(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF_LIKE(format_index, first) __attribute__((format(printf, format_index, first)))
#define NEVER_NULL __attribute__((returns_nonnull))

NEVER_NULL void *xmalloc(size_t size);
NEVER_NULL void *xcalloc(size_t count, size_t size);
NEVER_NULL void *xreallocarray(void *memory, size_t count, size_t size);
NEVER_NULL void *xmemdup(const void *memory, size_t size);
NEVER_NULL char *xstrndup(const char *text, size_t length);
NEVER_NULL char *xasprintf(const char *format, ...) PRINTF_LIKE(1, 2);

/* Returns NULL for NULL. */
char *xstrdup(const char *text);

/* Passes on the result of a library's constructor that fails only for lack of memory. */
NEVER_NULL void *must_have(void *memory);

#endif
