/* A set of NUMA nodes, as the kernel's memory policies take it. */
#ifndef OPAL_PROC_NUMA_H
#define OPAL_PROC_NUMA_H

#define NUMA_MAX_NODES 1024
#define NUMA_MASK_BITS (NUMA_MAX_NODES + 1UL) /* the kernel reads one less than it is told */
#define NUMA_WORD_BITS (8 * (int)sizeof(long))

struct numa_mask {
    unsigned long words[NUMA_MAX_NODES / NUMA_WORD_BITS];
};

static inline struct numa_mask numa_mask_of(int node)
{
    struct numa_mask mask = {0};
    mask.words[node / NUMA_WORD_BITS] = 1UL << node % NUMA_WORD_BITS;
    return mask;
}

#endif
