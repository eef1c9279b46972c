/* A set of small numbers, such as ranks. All zero is the empty set. */
#ifndef OPAL_UTIL_IDSET_H
#define OPAL_UTIL_IDSET_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define IDSET_END UINT32_MAX

struct idset {
    uint64_t *words;
    size_t word_count;
    uint32_t count;
};

/* Both return whether the set changed. */
bool idset_add(struct idset *set, uint32_t id);
bool idset_remove(struct idset *set, uint32_t id);
bool idset_has(const struct idset *set, uint32_t id);

/* The smallest member from `id` on, or IDSET_END. */
uint32_t idset_next(const struct idset *set, uint32_t id);
void idset_clear(struct idset *set);

#define IDSET_FOREACH(set, id) \
    for (uint32_t id = idset_next(set, 0); (id) != IDSET_END; (id) = idset_next(set, (id) + 1))

#endif
