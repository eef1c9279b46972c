/* Small operations on text that people typed. */
#ifndef OPAL_UTIL_TEXT_H
#define OPAL_UTIL_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

bool text_starts_with(const char *text, const char *prefix);

/* Cuts white space off both ends, in place. */
char *text_trim(char *text);

/* Copies what fits of `text`, with control characters written as \xNN. Returns `out`. */
char *text_printable(char *out, size_t size, const char *text);

/* Reads plain decimal digits, and nothing else, whose value lies from `min` to `max`. */
bool text_to_number(const char *text, uint32_t min, uint32_t max, uint32_t *value);

/* Reads yes, true, on or 1, or their opposites, in any letter case. */
bool text_to_bool(const char *text, bool *value);

/* Reads seconds ("1.5"), a number with a unit (ms, s, m, h or d), or [hh:]mm:ss. */
bool text_to_seconds(const char *text, double *seconds);

#endif
