/* The shared memory that one job holds on this node: its segments, and its quota. */
#ifndef ORTED_SHM_STOCK_H
#define ORTED_SHM_STOCK_H

#include <uthash.h>

#include "opal/util/bytebuf.h"
#include "orted/job/job.h"
#include "orted/shmem.h"

enum segment_kind { SEGMENT_NAMED, SEGMENT_PAIR, SEGMENT_FILE };

struct segment {
    enum segment_kind kind;
    char *name;
    int fd;
    uint64_t size, real_size; /* as asked for; in whole pages */
    int numa_node;
    bool is_huge;
    uint32_t users;
    UT_hash_handle hh; /* in the stock's table of names */
    struct segment *prev, *next;
};

/* With only the first two set, it is empty. */
struct stock {
    const struct job *job;
    const struct shmem_component *shmem;
    uint64_t used;
    struct segment *all, *named;
};

/* Sets errno: EDQUOT if the quota is full, and ENOMEM if the node is. */
struct segment *stock_add(struct stock *stock, enum segment_kind kind, const char *name,
                          uint64_t size, bool is_huge);
void stock_remove(struct stock *stock, struct segment *segment);
void stock_clear(struct stock *stock);

uint64_t stock_quota(const struct stock *stock);
/* NULL if there is no SEGMENT_NAMED of that name. */
struct segment *stock_find(const struct stock *stock, const char *name);
/* Adds a struct segment_listing for each. */
void stock_list(const struct stock *stock, struct bytebuf *listings);

#endif
