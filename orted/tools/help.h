/* --help and --version. Both exit. */
#ifndef ORTED_TOOLS_HELP_H
#define ORTED_TOOLS_HELP_H

#include "orted/tools/parser.h"

option_fn help_print, help_print_version;

#endif
