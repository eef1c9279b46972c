/* The runtime's settings. Each row is at once an option of `prun`, a variable ORTED_<NAME>, and
 * a line of the settings files. The values live in opal's parameters. */
#ifndef ORTED_JOB_SETTINGS_H
#define ORTED_JOB_SETTINGS_H

#include <stdint.h>

#include "opal/mca/param.h"

struct setting_kind {
    const char *expected; /* for the error */
    bool (*is_valid)(const char *value);
};

struct setting {
    const char *name;
    const char *argument; /* its name in the help; NULL for a flag */
    const struct setting_kind *kind;
    const char *fallback;
    const char *help;
};

/* Ends with a row without a name. */
extern const struct setting settings[];

/* Those that a DVM gets when it starts, and its jobs cannot change. NULL ends them. */
extern const char *const daemon_settings[];

/* NULL if there is none. */
const struct setting *setting_find(const char *name);

/* Refuses a bad value of a known setting, and a name in a file that nothing would read. */
param_check_fn setting_check;

/* Reads the variables, the user's file and the site's. */
bool settings_load(const char *site_file, struct error *err);

const char *setting_text(const char *name);
bool setting_flag(const char *name);
uint32_t setting_number(const char *name);
double setting_seconds(const char *name);
/* A host's `cputmult` or `wallmult`. */
double setting_factor(const char *name, const char *host);

#endif
