#include "orted/job/pattern.h"

#include <stdio.h>
#include <string.h>

#include "opal/util/alloc.h"

bool pattern_is_valid(const char *pattern)
{
    for (const char *c = pattern; (c = strchr(c, '%')); c += 2)
        if (!c[1] || !strchr("rhpgjs%", c[1]))
            return false;
    return true;
}

bool pattern_uses(const char *pattern, const char *letters)
{
    for (const char *c = pattern; (c = strchr(c, '%')) && c[1]; c += 2)
        if (strchr(letters, c[1]))
            return true;
    return false;
}

static int expand_letter(char *out, size_t size, char letter, const struct pattern_facts *facts)
{
    switch (letter) {
    case 'r':
        return snprintf(out, size, "%u", facts->rank);
    case 'p':
        return snprintf(out, size, "%u", facts->node);
    case 'j':
        return snprintf(out, size, "%u", facts->job);
    case 'h':
        return snprintf(out, size, "%s", facts->host);
    case 's':
        return snprintf(out, size, "%s", facts->stream);
    default:
        return snprintf(out, size, "%c", letter == 'g' ? '0' : letter);
    }
}

size_t pattern_expand(char *out, size_t size, const char *pattern,
                      const struct pattern_facts *facts)
{
    size_t used = 0;
    for (const char *c = pattern; *c && used < size - 1; c++) {
        if (*c == '%' && c[1])
            used += (size_t)expand_letter(out + used, size - used, *++c, facts);
        else
            out[used++] = *c;
    }
    used = used < size ? used : size - 1;
    out[used] = '\0';
    return used;
}

char *pattern_escape(const char *text)
{
    char *pattern = xcalloc(2 * strlen(text) + 1, 1);
    for (char *out = pattern; *text; text++) {
        if (*text == '%')
            *out++ = '%';
        *out++ = *text;
    }
    return pattern;
}
