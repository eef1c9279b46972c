/* Expands the ranges in a host name: "n[01-03,7]" is n01, n02, n03 and n7.
 *
 * Numbers are padded with zeros to the width of their range's first one. Among several pairs of
 * brackets, as in "r[1-2]n[1-4]", the last varies fastest. This is Slurm's notation. */
#ifndef OPAL_UTIL_HOSTRANGE_H
#define OPAL_UTIL_HOSTRANGE_H

#include <stdint.h>

#include "opal/util/error.h"

/* `name` lasts for the call. */
typedef bool hostrange_name_fn(void *arg, char *name, struct error *err);

/* Calls `on_name` for each name in order, and stops at its first failure. A pattern that is
 * malformed, or that stands for more than `limit` names, is refused before the first call. */
bool hostrange_expand(const char *pattern, uint32_t limit, hostrange_name_fn *on_name, void *arg,
                      struct error *err);

/* Ends the first entry of a list at a comma outside brackets. Returns the next, or NULL. */
char *hostrange_cut_entry(char *list);

#endif
