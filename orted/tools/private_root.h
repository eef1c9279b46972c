/* The root daemon that prun or ortectl starts. */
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

/* A tool calls this first, or its own descriptors would take those places. */
void open_missing_stdio(void);

/* A detached one has neither our terminal nor our stderr. */
bool private_root_start(struct private_root *root, bool is_detached, struct error *err);

/* Cleans up in place of a guardian that was killed, whose orphans have come to this process. */
void private_root_finish(struct private_root *root, int guardian_status);

/* Closes the socket, waits for the guardian, and finishes. Returns whether all went well. */
bool private_root_stop(struct private_root *root);

#endif
