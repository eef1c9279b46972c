#include "opal/util/size.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool size_parse(const char *text, uint64_t *bytes)
{
    static const char prefixes[] = "kmgtp";
    char *end;
    unsigned long long number = strtoull(text, &end, 10);
    const char *prefix = *end ? strchr(prefixes, tolower((unsigned char)*end)) : NULL;
    long shift = prefix ? 10 * (prefix - prefixes + 1) : 0;
    end += prefix != NULL;
    int unit = tolower((unsigned char)*end);
    shift += unit == 'w' ? 3 : 0;
    end += unit == 'w' || unit == 'b';
    if (!isdigit((unsigned char)*text) || *end || number > (uint64_t)INT64_MAX >> shift)
        return false;
    *bytes = number << shift;
    return true;
}

struct size_text size_describe(double bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    size_t unit = 0;
    for (; bytes >= 1024 && unit + 1 < sizeof units / sizeof *units; unit++)
        bytes /= 1024;
    struct size_text size;
    snprintf(size.text, sizeof size.text, "%.*f %s", unit > 0 && bytes < 99.95, bytes, units[unit]);
    return size;
}
