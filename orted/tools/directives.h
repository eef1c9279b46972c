/* The options of mpirun 5 whose value is a list such as "tag,dir=out:nocopy". */
#ifndef ORTED_TOOLS_DIRECTIVES_H
#define ORTED_TOOLS_DIRECTIVES_H

#include "orted/tools/parser.h"

option_fn directives_of_output, directives_of_display, directives_of_runtime;

#endif
