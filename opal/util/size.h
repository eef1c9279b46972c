/* Sizes in bytes, as people write and read them. */
#ifndef OPAL_UTIL_SIZE_H
#define OPAL_UTIL_SIZE_H

#include <stdbool.h>
#include <stdint.h>

/* As PBS does: digits, then perhaps k, m, g, t or p for a power of 1024, then perhaps b, or w for
 * words of 8 bytes; in any letter case. It must be below 2^63. */
bool size_parse(const char *text, uint64_t *bytes);

struct size_text {
    char text[16];
};
/* "812 B", "3.4 MiB" or "120 GiB" */
struct size_text size_describe(double bytes);

#endif
