/* The counters of one node over time. Each keeps its previous reading and a 64-bit total, which
 * survives a wrap or a reset of the counter. */
#ifndef ORTED_SENSOR_TALLY_H
#define ORTED_SENSOR_TALLY_H

#include "orted/event.h"

/* All zero is one without a reading. */
struct tally {
    struct orted_node_sample sample;
    uint64_t *readings; /* for each counter */
    double time;        /* of the last, on the caller's clock; 0: there was none */
};

/* Takes what `stats` owns. */
void tally_add(struct tally *tally, struct dss_node_stats *stats, double time);
/* The totals start again from the last reading. */
void tally_restart(struct tally *tally);
void tally_clear(struct tally *tally);

#endif
