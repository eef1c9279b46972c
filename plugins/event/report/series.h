/* A rank's use over time, in a bounded number of points. As it grows, neighbours are merged, which
 * loses neither CPU time nor a peak of memory. All zero is the empty one. */
#ifndef EVENT_REPORT_SERIES_H
#define EVENT_REPORT_SERIES_H

#include <stddef.h>
#include <stdint.h>

struct point {
    double time;
    double cput;  /* from the rank's start */
    uint64_t rss; /* the most since the point before */
};

struct series {
    struct point *points;
    size_t count;
    double step; /* the last point takes in new ones until it spans this time */
};

/* Both leave at most `limit` points, which is at least 8. */
void series_add(struct series *series, struct point point, size_t limit);
void series_thin(struct series *series, size_t limit);

#endif
