/* What the hosts have left for one program, and why they have no more. */
#ifndef ORTED_JOB_OFFER_H
#define ORTED_JOB_OFFER_H

#include "orted/job/place.h"

enum shortage { SHORT_OF_NOTHING, SHORT_OF_SLOTS, SHORT_OF_PER_NODE, SHORT_OF_CPUS, SHORT_OF_GPUS };

struct offer {
    const struct policy *policy;
    const struct site *site;
    const char *origin;
    struct rmaps_node *nodes;
    uint32_t *hosts; /* for each node, its index in the site */
    uint8_t *shortages;
    size_t count;
    uint64_t slots, limit;    /* of all nodes */
    const char *gpu_variable; /* if it narrows the choice */
};

/* The offer must be cleared, even after a failure. */
bool offer_init(struct offer *offer, const struct job_spec *spec, const struct policy *policy,
                const struct site *site, const struct load *loads, struct error *err);
void offer_clear(struct offer *offer);

/* Checks that the nodes' ranks are within their limits, and are `wanted` in all. */
bool offer_check(const struct offer *offer, uint64_t wanted, struct error *err);

#endif
