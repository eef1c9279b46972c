/* What the root knows of its nodes' counters, and the sweeps that keep that fresh. */
#ifndef ORTED_DVM_MONITOR_H
#define ORTED_DVM_MONITOR_H

#include "orted/dvm/daemon.h"
#include "orted/sensor/tally.h"
#include "orted/sink/hub.h"

/* With only the first two set, it is ready, and reads nothing. */
struct monitor {
    struct daemon *daemon;
    struct hub *hub;
    struct tally *tallies;  /* by daemon */
    double chosen_interval; /* 0: only as sinks need it */
    double last_sweep;
    struct watch *timer;
    struct sweep *sweep;
};

void monitor_clear(struct monitor *monitor);

/* Between sweeps; 0 if there are none. */
double monitor_interval(const struct monitor *monitor);
/* Call when that may have changed. */
void monitor_review(struct monitor *monitor);

/* Takes what `stats` owns, and tells the sinks. */
struct tally *monitor_note(struct monitor *monitor, uint32_t daemon, struct dss_node_stats *stats);

#endif
