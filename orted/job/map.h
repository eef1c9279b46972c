/* Which node each rank runs on, in the compact form in which it travels.
 * A job's nodes are numbered from 0, in the order of their first ranks. */
#ifndef ORTED_JOB_MAP_H
#define ORTED_JOB_MAP_H

#include "opal/dss/dss.h"

/* `per_node` ranks on each of `nodes` nodes in a row, and all that `repeats` times. */
struct map_block {
    uint32_t first_node;
    uint32_t nodes;
    uint32_t per_node;
    uint32_t repeats;
};

struct map {
    uint32_t *daemons; /* by node */
    size_t node_count;
    struct map_block *blocks;
    size_t block_count;
};

extern const struct dss_record map_record;

/* `daemon_of` gives each rank's daemon, out of `daemon_count`. */
void map_build(struct map *map, const uint32_t *daemon_of, uint32_t size, size_t daemon_count);

/* Returns each rank's node, which the caller frees; NULL if the map does not hold `size` ranks. */
uint32_t *map_expand(const struct map *map, uint32_t size);

/* The value of PMI_process_mapping, which the caller frees; NULL if it passes `max_length`.
 * It lists every rank if that fits. If not, `may_cycle` allows one round, for a reader to repeat.
 */
char *map_to_pmi(const struct map *map, size_t max_length, bool may_cycle);

#endif
