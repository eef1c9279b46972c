/* The root daemon that prun starts for itself. */
#ifndef ORTED_TOOLS_PRIVATE_ROOT_H
#define ORTED_TOOLS_PRIVATE_ROOT_H

#include <sys/types.h>

#include "opal/util/error.h"
#include "opal/util/idset.h"

struct private_root {
    pid_t guardian;
    int socket;
    struct idset earlier_children; /* which a shell may have left us by `exec` */
};

bool private_root_start(struct private_root *root, struct error *err);

/* Cleans up in place of a guardian that was killed, whose orphans have come to this process. */
void private_root_finish(struct private_root *root, int guardian_status);

#endif
