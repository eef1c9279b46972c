/* Which launcher prun stands in for. */
#ifndef ORTED_TOOLS_DIALECT_H
#define ORTED_TOOLS_DIALECT_H

#include "orted/job/spec.h"

/* The setting `dialect` decides, and else the name that the launcher was run by. */
enum dialect dialect_choose(const char *name);

#endif
