/* Turns prun's arguments into a job spec and settings. */
#ifndef ORTED_TOOLS_OPTIONS_H
#define ORTED_TOOLS_OPTIONS_H

#include "orted/job/spec.h"

/* Answers --help and --version by exiting. The caller frees the spec, even after a failure.
 * With --batch it has no programs. */
bool options_parse(int argc, char **argv, struct job_spec *spec, struct error *err);

/* Takes only the settings of hosts and daemons, for `ortectl start`. */
bool options_parse_for_dvm(int argc, char **argv, struct error *err);

/* Lists, for --help, what `ortectl start` takes. */
void options_print_for_dvm(void);

#endif
