#include "orted/job/map.h"

#include <stdlib.h>

#include "opal/util/bytebuf.h"

/* clang-format off */
static const struct dss_record block_record = DSS_RECORD(struct map_block,
    DSS_FIELD(struct map_block, first_node, DSS_UINT32),
    DSS_FIELD(struct map_block, nodes, DSS_UINT32),
    DSS_FIELD(struct map_block, per_node, DSS_UINT32),
    DSS_FIELD(struct map_block, repeats, DSS_UINT32));

const struct dss_record map_record = DSS_RECORD(struct map,
    DSS_ARRAY(struct map, daemons, node_count, DSS_UINT32),
    DSS_NESTED_ARRAY(struct map, blocks, block_count, block_record));
/* clang-format on */

static bool starts_like(const struct map_block *a, const struct map_block *b)
{
    return a->first_node == b->first_node && a->per_node == b->per_node;
}

static void add_block(struct map *map, struct bytebuf *blocks, const struct map_block *block)
{
    struct map_block *last = map->block_count ? &map->blocks[map->block_count - 1] : NULL;
    if (last && starts_like(last, block) && last->nodes == block->nodes) {
        last->repeats++;
    } else if (block->nodes) {
        bytebuf_add(blocks, block, sizeof *block);
        map->blocks = (struct map_block *)blocks->data;
        map->block_count++;
    }
}

void map_build(struct map *map, const uint32_t *daemon_of, uint32_t size, size_t daemon_count)
{
    *map = (struct map){.daemons = xcalloc(daemon_count, sizeof *map->daemons)};
    uint32_t *node_after = xcalloc(daemon_count, sizeof *node_after); /* node + 1, or 0 */
    struct bytebuf blocks = {0};
    struct map_block block = {0};
    for (uint32_t rank = 0, run; rank < size; rank += run) {
        uint32_t daemon = daemon_of[rank];
        for (run = 1; rank + run < size && daemon_of[rank + run] == daemon;)
            run++;
        if (!node_after[daemon]) {
            map->daemons[map->node_count++] = daemon;
            node_after[daemon] = (uint32_t)map->node_count;
        }
        uint32_t node = node_after[daemon] - 1;
        if (run == block.per_node && node == block.first_node + block.nodes) {
            block.nodes++;
        } else {
            add_block(map, &blocks, &block);
            block = (struct map_block){node, 1, run, 1};
        }
    }
    add_block(map, &blocks, &block);
    free(node_after);
}

static bool holds(const struct map *map, uint32_t size)
{
    uint64_t total = 0;
    for (size_t i = 0; i < map->block_count && total <= size; i++) {
        const struct map_block *block = &map->blocks[i];
        uint64_t round = (uint64_t)block->nodes * block->per_node;
        if (round == 0 || round > size ||
            (uint64_t)block->first_node + block->nodes > map->node_count)
            return false;
        total += round * block->repeats;
    }
    return total == size;
}

uint32_t *map_expand(const struct map *map, uint32_t size)
{
    if (!holds(map, size))
        return NULL;
    uint32_t *node_of = xcalloc(size, sizeof *node_of);
    uint32_t *next = node_of;
    for (size_t i = 0; i < map->block_count; i++) {
        const struct map_block *block = &map->blocks[i];
        for (uint32_t n = 0; n < block->repeats * block->nodes; n++)
            for (uint32_t k = 0; k < block->per_node; k++)
                *next++ = block->first_node + n % block->nodes;
    }
    return node_of;
}

static bool is_one_cycle(const struct map *map)
{
    const struct map_block *blocks = map->blocks;
    return map->block_count == 1 || (map->block_count == 2 && starts_like(&blocks[0], &blocks[1]) &&
                                     blocks[1].nodes < blocks[0].nodes && blocks[1].repeats == 1);
}

static char *write_vector(const struct map *map, size_t max_length, bool cycles)
{
    struct bytebuf text = {0};
    bytebuf_add(&text, "(vector", strlen("(vector"));
    for (size_t i = 0; i < (cycles ? 1 : map->block_count) && text.size < max_length; i++) {
        const struct map_block *block = &map->blocks[i];
        char *item = xasprintf(",(%u,%u,%u)", block->first_node, block->nodes, block->per_node);
        for (uint32_t n = 0; n < (cycles ? 1 : block->repeats) && text.size < max_length; n++)
            bytebuf_add(&text, item, strlen(item));
        free(item);
    }
    if (text.size >= max_length)
        bytebuf_clear(&text);
    else
        bytebuf_add(&text, ")", sizeof ")");
    return (char *)text.data;
}

char *map_to_pmi(const struct map *map, size_t max_length, bool may_cycle)
{
    char *text = write_vector(map, max_length, false);
    return !text && may_cycle && is_one_cycle(map) ? write_vector(map, max_length, true) : text;
}
