/* The parameters and variables that configure other launchers, as settings of ours. */
#ifndef ORTED_TOOLS_BORROWED_H
#define ORTED_TOOLS_BORROWED_H

#include "opal/mca/param.h"

/* `key` is an MCA parameter without its variable's prefix, or a variable of Hydra. */
bool borrowed_is_known(const char *key);

/* Does nothing for a key that is not known. */
bool borrowed_set(const char *key, const char *value, enum param_source source, struct error *err);
bool borrowed_read_environment(struct error *err);

#endif
