/* The files that a job's sinks will write. They are checked before it runs, since it may be long.
 */
#ifndef ORTED_TOOLS_OUTPUTS_H
#define ORTED_TOOLS_OUTPUTS_H

#include "orted/job/spec.h"

#define SINKS_OF_A_DVM "events prometheus event_plugins" /* the settings that it can have too */

/* Makes them, empty, and puts their absolute paths in the settings. */
bool outputs_prepare(const struct job_spec *spec, struct error *err);

#endif
