/* The OOM kills in the daemon's memory cgroup. The count names nobody, so a kill is kept only for
 * a moment, or as long as one of the daemon's descendants is dying. */
#ifndef ORTED_SENSOR_OOM_COUNT_H
#define ORTED_SENSOR_OOM_COUNT_H

#include <stdbool.h>

struct oom_count;

struct oom_count *oom_count_create(void);
void oom_count_destroy(struct oom_count *count);

/* Whether there is a fresh kill, which is then used up. */
bool oom_count_take(struct oom_count *count);

#endif
