#include "orted/rml/shape.h"

#include <sys/param.h>

uint32_t shape_parent(struct shape shape, uint32_t daemon)
{
    return (daemon - 1) / shape.fanout;
}

struct daemon_range shape_children(struct shape shape, uint32_t daemon)
{
    uint32_t first = (uint32_t)MIN((uint64_t)daemon * shape.fanout + 1, shape.count);
    return (struct daemon_range){first, MIN(shape.fanout, shape.count - first)};
}

uint32_t shape_next_hop(struct shape shape, uint32_t from, uint32_t to)
{
    if (to == from)
        return from;
    for (; to > from; to = shape_parent(shape, to))
        if (shape_parent(shape, to) == from)
            return to;
    return shape_parent(shape, from);
}

bool shape_is_within(struct shape shape, uint32_t daemon, uint32_t top)
{
    return shape_next_hop(shape, top, daemon) >= top;
}

bool shape_is_within_any(struct shape shape, uint32_t daemon, const struct idset *tops)
{
    IDSET_FOREACH (tops, top) {
        if (shape_is_within(shape, daemon, top))
            return true;
    }
    return false;
}
