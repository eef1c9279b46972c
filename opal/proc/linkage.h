/* What a program's file says about its shared libraries. */
#ifndef OPAL_PROC_LINKAGE_H
#define OPAL_PROC_LINKAGE_H

#include "opal/util/strv.h"

struct linkage {
    struct strv libraries; /* those that it names itself */
    struct strv folders;   /* RPATH and RUNPATH, with $ORIGIN spelled out */
};

/* Both stay empty for a script, or a file that cannot be read. */
void linkage_read(const char *program, struct linkage *linkage);
bool linkage_has(const struct linkage *linkage, const char *library_prefix);
void linkage_clear(struct linkage *linkage);

#endif
