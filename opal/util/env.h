/* An environment for another process: a list of "NAME=value". */
#ifndef OPAL_UTIL_ENV_H
#define OPAL_UTIL_ENV_H

#include <sys/types.h>

#include "opal/util/alloc.h"
#include "opal/util/strv.h"

/* NULL if it is not set. */
const char *env_get(const struct strv *env, const char *name);
void env_set(struct strv *env, const char *name, const char *format, ...) PRINTF_LIKE(3, 4);

/* Sets it, unless it is set already. */
void env_default(struct strv *env, const char *name, const char *value);

/* Sets each "NAME=value" of `changes`. */
void env_apply(struct strv *env, const struct strv *changes);

/* Whether the entry's name is among `names`, which ends with NULL. "PMI_*" is a prefix. */
bool env_entry_matches(const char *entry, const char *const *names);

#endif
