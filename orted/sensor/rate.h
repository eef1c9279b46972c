/* Turns readings of CPU time into a percentage of one CPU. */
#ifndef ORTED_SENSOR_RATE_H
#define ORTED_SENSOR_RATE_H

#include <stdbool.h>

/* It starts with `since` as the time at which the CPU time was 0, and the rest zero. */
struct rate {
    double since, cpu_seconds, percent;
    bool is_settled;
};

/* Since the previous reading, unless that was so recent that the clocks' steps would show. */
double rate_update(struct rate *rate, double now, double cpu_seconds);

#endif
