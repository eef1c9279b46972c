/* Parameters: named settings of the core and of components.
 *
 * A value comes from the command line, else from the variable ORTED_<NAME>, else from the user's
 * file, else from the site's. In names, letter case does not matter, and '-' equals '_'. */
#ifndef OPAL_MCA_PARAM_H
#define OPAL_MCA_PARAM_H

#include "opal/util/error.h"
#include "opal/util/strv.h"

/* From weakest to strongest. */
enum param_source { PARAM_SITE_FILE, PARAM_USER_FILE, PARAM_ENVIRONMENT, PARAM_COMMAND_LINE };

/* Judges a value before it is stored. `name` is in lower case, with '_'. */
typedef bool param_check_fn(const char *name, const char *value, enum param_source source,
                            struct error *err);

/* Keeps the value, unless a stronger source has given one. `check` may be NULL. */
bool param_set(const char *name, const char *value, enum param_source source, param_check_fn *check,
               struct error *err);

/* Reads lines of `name = value`. A file that does not exist is an empty one. */
bool param_read_file(const char *path, enum param_source source, param_check_fn *check,
                     struct error *err);
bool param_read_environment(param_check_fn *check, struct error *err);

/* The value, or `fallback` if there is none or it is empty. `name` is in lower case, with '_'. */
const char *param_get(const char *name, const char *fallback);

/* Until a call with NULL, param_get prefers these, which are as from param_export. */
void param_overlay(const struct strv *pairs);

/* Its source, in words. */
const char *param_origin(const char *name);

/* Whether it has a value from the command line. */
bool param_was_typed(const char *name);
void param_unset(const char *name);

/* Whether both have a value, and that of `name` came from the weaker source. */
bool param_is_weaker(const char *name, const char *other);

/* All values as "name=value", to give another process the same ones. */
void param_export(struct strv *pairs);
void param_import(const struct strv *pairs);

#endif
