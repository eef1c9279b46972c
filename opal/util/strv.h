/* A growing list of strings that it owns: an argv, an environment, a split line.
 * All zero is the empty list. Once anything was added, `items` ends with NULL. */
#ifndef OPAL_UTIL_STRV_H
#define OPAL_UTIL_STRV_H

#include <stdbool.h>
#include <stddef.h>

struct strv {
    char **items;
    size_t count;
};

void strv_add(struct strv *list, const char *text);

/* Adds `text` itself, which must come from malloc. */
void strv_take(struct strv *list, char *text);
void strv_add_all(struct strv *list, const struct strv *more);

/* Adds the non-empty pieces of `text` that lie between any of the `separators`. */
void strv_split(struct strv *list, const char *text, const char *separators);

/* The caller frees the result. */
char *strv_join(const struct strv *list, const char *separator);
bool strv_contains(const struct strv *list, const char *text);
void strv_clear(struct strv *list);

#endif
