#include "orted/sensor/rate.h"

#include <sys/param.h>

#define SHORTEST_SPAN 0.09
#define CLOCK_STEP 0.01

double rate_update(struct rate *rate, double now, double cpu_seconds)
{
    double span = now - rate->since;
    if (span >= SHORTEST_SPAN || !rate->is_settled)
        rate->percent = 100 * MAX(cpu_seconds - rate->cpu_seconds, 0) / MAX(span, CLOCK_STEP);
    if (span >= SHORTEST_SPAN)
        *rate = (struct rate){now, cpu_seconds, rate->percent, true};
    return rate->percent;
}
