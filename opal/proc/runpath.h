/* Where a program says that its shared libraries are. */
#ifndef OPAL_PROC_RUNPATH_H
#define OPAL_PROC_RUNPATH_H

#include "opal/util/strv.h"

/* Adds the folders of the ELF file's RPATH and RUNPATH, with $ORIGIN spelled out.
 * Adds nothing for a script, or a file that cannot be read. */
void runpath_read(const char *program, struct strv *folders);

#endif
