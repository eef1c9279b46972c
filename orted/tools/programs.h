/* The grammar of a command: programs with their options, joined by ':' or listed in a file. */
#ifndef ORTED_TOOLS_PROGRAMS_H
#define ORTED_TOOLS_PROGRAMS_H

#include "orted/tools/parser.h"

/* Reads the parser's words, and the app file that they name. Except with --batch, success leaves at
 * least one draft. */
bool programs_read(struct parser *parser, struct error *err);

/* Stops at the first word that is no option. */
bool programs_read_options(struct parser *parser, struct error *err);

#endif
