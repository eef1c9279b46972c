/* The table of ranks that `ps` and `top` share. The caller releases each returned array. */
#ifndef ORTED_TOOLS_CTL_RANK_ROWS_H
#define ORTED_TOOLS_CTL_RANK_ROWS_H

#include "orted/tools/ctl/table.h"

extern const struct column rank_columns[];

/* One for each rank of a snapshot, in its order, which each has as "place". */
json_t *rank_rows_create(const json_t *snapshot);

/* The rows, each followed by those of its processes and their threads. */
json_t *rank_rows_expand(const json_t *ranks);

#endif
