#include "plugins/event/report/series.h"

#include <stdbool.h>

#include "opal/util/alloc.h"

static bool merge_into_last(struct series *series, struct point point)
{
    if (series->count < 2)
        return false;
    struct point *last = &series->points[series->count - 1];
    if (last->time - last[-1].time > series->step)
        return false;
    if (last->rss > point.rss)
        point.rss = last->rss;
    *last = point;
    return true;
}

void series_thin(struct series *series, size_t limit)
{
    size_t count = series->count;
    if (count <= limit)
        return;
    /* Each merged point spans more than a step, so a quarter of the room comes free. */
    series->step =
        (series->points[count - 1].time - series->points[0].time) / (0.75 * (double)limit);
    series->count = 0;
    for (size_t i = 0; i < count; i++)
        if (!merge_into_last(series, series->points[i]))
            series->points[series->count++] = series->points[i];
    series->points = xreallocarray(series->points, series->count, sizeof *series->points);
}

void series_add(struct series *series, struct point point, size_t limit)
{
    if (merge_into_last(series, point))
        return;
    series->points = xreallocarray(series->points, series->count + 1, sizeof point);
    series->points[series->count++] = point;
    series_thin(series, limit);
}
