/* Every option by name: prun's own, and those of Open MPI's mpirun 4 and 5 and of Hydra. */
#ifndef ORTED_TOOLS_SPELLINGS_H
#define ORTED_TOOLS_SPELLINGS_H

#include "orted/tools/parser.h"

/* Ends with a row without names. Each setting is an option too, and needs no row. */
extern const struct option spellings[];

/* `name` has no leading dashes. False if there is no such option. */
bool spelling_find(const char *name, struct option *option);

/* The supported option that `name` most likely meant, or NULL. The caller frees it. */
char *spelling_nearest(const char *name);

/* Whether the row is only another name for that setting. */
bool spelling_is_synonym(const struct option *option, const char *setting);

/* Whether the option is known, but not supported. Its `text` then gives the alternative. */
bool spelling_is_refused(const struct option *option);

/* The option of a setting. The caller frees it. */
char *spelling_of_setting(const char *setting);
const char *dashes_before(const char *name);

#endif
