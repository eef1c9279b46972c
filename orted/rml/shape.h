/* The k-ary tree of daemons, as arithmetic. Daemon 0 is the root, and ids rise level by level. */
#ifndef ORTED_RML_SHAPE_H
#define ORTED_RML_SHAPE_H

#include <stdbool.h>
#include <stdint.h>

#include "opal/util/idset.h"

#define ROOT_DAEMON 0

struct shape {
    uint32_t count;
    uint32_t fanout;
};

struct daemon_range {
    uint32_t first;
    uint32_t count;
};

static inline bool range_has(struct daemon_range range, uint32_t daemon)
{
    return daemon - range.first < range.count;
}

/* Not for the root. */
uint32_t shape_parent(struct shape shape, uint32_t daemon);
struct daemon_range shape_children(struct shape shape, uint32_t daemon);

/* The neighbour of `from` on the way to `to`; `from` itself if they are the same. */
uint32_t shape_next_hop(struct shape shape, uint32_t from, uint32_t to);

/* Whether `daemon` is `top` or lies below it. */
bool shape_is_within(struct shape shape, uint32_t daemon, uint32_t top);
bool shape_is_within_any(struct shape shape, uint32_t daemon, const struct idset *tops);

#endif
