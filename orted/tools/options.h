/* Turns prun's arguments into a job spec and settings. */
#ifndef ORTED_TOOLS_OPTIONS_H
#define ORTED_TOOLS_OPTIONS_H

#include "orted/job/spec.h"

/* Answers --help and --version by exiting. The caller frees the spec, even after a failure. */
bool options_parse(int argc, char **argv, struct job_spec *spec, struct error *err);

#endif
