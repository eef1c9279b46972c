/* What the roots have said of their jobs, as `ps --json` prints it. */
#ifndef ORTED_TOOLS_CTL_SNAPSHOT_H
#define ORTED_TOOLS_CTL_SNAPSHOT_H

#include "opal/util/json.h"
#include "orted/tools/ctl/roots.h"

/* `wants` is what they were asked for. */
json_t *snapshot_create(const struct roots *roots, uint32_t wants);

/* Adds a sentence for each node or root that is silent. */
void snapshot_list_gaps(const json_t *snapshot, struct strv *gaps);
void snapshot_log_gaps(const json_t *snapshot);

#endif
