#include "opal/util/idset.h"

#include <stdlib.h>
#include <string.h>

#include "opal/util/alloc.h"

#define BIT(id) (UINT64_C(1) << ((id) % 64))

bool idset_has(const struct idset *set, uint32_t id)
{
    return id / 64 < set->word_count && (set->words[id / 64] & BIT(id));
}

bool idset_add(struct idset *set, uint32_t id)
{
    if (idset_has(set, id))
        return false;
    if (id / 64 >= set->word_count) {
        size_t count = (size_t)(id / 64) * 2 + 1;
        set->words = xreallocarray(set->words, count, sizeof *set->words);
        memset(set->words + set->word_count, 0, (count - set->word_count) * sizeof *set->words);
        set->word_count = count;
    }
    set->words[id / 64] |= BIT(id);
    set->count++;
    return true;
}

bool idset_remove(struct idset *set, uint32_t id)
{
    if (!idset_has(set, id))
        return false;
    set->words[id / 64] &= ~BIT(id);
    set->count--;
    return true;
}

uint32_t idset_next(const struct idset *set, uint32_t id)
{
    uint64_t wanted = ~(BIT(id) - 1);
    for (uint32_t i = id / 64; i < set->word_count; i++, wanted = UINT64_MAX)
        if (set->words[i] & wanted)
            return i * 64 + (uint32_t)__builtin_ctzll(set->words[i] & wanted);
    return IDSET_END;
}

void idset_clear(struct idset *set)
{
    free(set->words);
    *set = (struct idset){0};
}
