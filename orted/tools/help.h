/* --help and --version. */
#ifndef ORTED_TOOLS_HELP_H
#define ORTED_TOOLS_HELP_H

#include "orted/job/settings.h"
#include "orted/tools/parser.h"

/* Both exit. */
option_fn help_print, help_print_version;

void help_print_setting(const struct setting *setting);

#endif
