#include "opal/util/alloc.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "opal/util/log.h"

void *must_have(void *memory)
{
    if (!memory) {
        log_error("out of memory");
        abort();
    }
    return memory;
}

void *xmalloc(size_t size)
{
    return must_have(malloc(size ? size : 1));
}

void *xcalloc(size_t count, size_t size)
{
    return must_have(calloc(count ? count : 1, size ? size : 1));
}

void *xreallocarray(void *memory, size_t count, size_t size)
{
    return must_have(reallocarray(memory, count ? count : 1, size ? size : 1));
}

void *xmemdup(const void *memory, size_t size)
{
    void *copy = xmalloc(size);
    return size ? memcpy(copy, memory, size) : copy;
}

char *xstrdup(const char *text)
{
    return text ? must_have(strdup(text)) : NULL;
}

char *xstrndup(const char *text, size_t length)
{
    return must_have(strndup(text, length));
}

char *xasprintf(const char *format, ...)
{
    char *text;
    va_list args;
    va_start(args, format);
    int length = vasprintf(&text, format, args);
    va_end(args);
    return must_have(length < 0 ? NULL : text);
}
