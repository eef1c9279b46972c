#include "opal/util/hostrange.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "opal/util/text.h"

#define MAX_DIGITS 18
#define MAX_GROUPS 16 /* pairs of brackets in a name; it bounds the recursion */

struct range {
    uint64_t first, last;
    int width;
};

struct expansion {
    char *name; /* with room for the longest */
    hostrange_name_fn *on_name;
    void *arg;
    struct error *err;
};

/* Returns the number of digits, or 0 if there is no number that fits. */
static int read_number(const char **text, uint64_t *value)
{
    size_t digits = strspn(*text, "0123456789");
    if (digits == 0 || digits > MAX_DIGITS)
        return 0;
    *value = strtoull(*text, NULL, 10);
    *text += digits;
    return (int)digits;
}

/* Moves `*text` from the '[' or ',' before a range to the ',' or ']' after it. */
static bool read_range(const char **text, struct range *range)
{
    ++*text;
    range->width = read_number(text, &range->first);
    if (!range->width)
        return false;
    range->last = range->first;
    if (**text == '-') {
        ++*text;
        if (!read_number(text, &range->last))
            return false;
    }
    return range->first <= range->last && (**text == ',' || **text == ']');
}

/* Counts no further than `ceiling`, so that nothing overflows. 0: the pattern is malformed. */
static uint64_t count_names(const char *text, uint32_t ceiling)
{
    uint64_t names = 1;
    for (int groups = 0; (text = strpbrk(text, "[]")); text++) {
        if (*text == ']' || ++groups > MAX_GROUPS)
            return 0;
        uint64_t numbers = 0;
        for (struct range range; *text != ']';) {
            if (!read_range(&text, &range))
                return 0;
            numbers = MIN(numbers + range.last - range.first + 1, ceiling);
        }
        names = MIN(names * numbers, ceiling);
    }
    return names;
}

/* Completes, in every way that `text` allows, the name whose beginning stops at `end`. */
static bool expand(const struct expansion *expansion, char *end, const char *text)
{
    size_t literal = strcspn(text, "[");
    end = mempcpy(end, text, literal);
    text += literal;
    if (!*text) {
        *end = '\0';
        return expansion->on_name(expansion->arg, expansion->name, expansion->err);
    }
    const char *rest = strchrnul(text, ']') + 1;
    for (struct range range; *text != ']' && read_range(&text, &range);) {
        for (uint64_t number = range.first; number <= range.last; number++) {
            int length = snprintf(end, MAX_DIGITS + 1, "%0*" PRIu64, range.width, number);
            if (!expand(expansion, end + length, rest))
                return false;
        }
    }
    return true;
}

bool hostrange_expand(const char *pattern, uint32_t limit, hostrange_name_fn *on_name, void *arg,
                      struct error *err)
{
    char shown[80];
    uint64_t names = count_names(pattern, limit < UINT32_MAX ? limit + 1 : limit);
    if (names == 0)
        return error_set(err, "'%s' has a bad range; write rising numbers, as in n[01-16,20]",
                         text_printable(shown, sizeof shown, pattern));
    if (names > limit)
        return error_set(err, "'%s' stands for more than the limit of %" PRIu32 " hosts",
                         text_printable(shown, sizeof shown, pattern), limit);

    /* No number is longer than the brackets that it replaces. */
    struct expansion expansion = {xmalloc(strlen(pattern) + MAX_DIGITS + 1), on_name, arg, err};
    bool ok = expand(&expansion, expansion.name, pattern);
    free(expansion.name);
    return ok;
}

char *hostrange_cut_entry(char *list)
{
    for (bool inside = false; *list; list++) {
        inside = *list == '[' || (inside && *list != ']');
        if (*list == ',' && !inside) {
            *list = '\0';
            return list + 1;
        }
    }
    return NULL;
}
