/* --share and --preload-binary */
#ifndef ORTED_TOOLS_SHARES_H
#define ORTED_TOOLS_SHARES_H

#include "orted/tools/parser.h"

option_fn shares_add_file;
/* Call it when the spec has its programs. */
bool shares_add_programs(struct job_spec *spec, struct error *err);

#endif
