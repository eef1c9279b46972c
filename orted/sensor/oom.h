/* Tells a death by the kernel's OOM killer from any other SIGKILL.
 *
 * The kernel's log names each victim. Where that cannot be read, or has the pids of another
 * namespace, there is only the count of kills in the daemon's memory cgroup. */
#ifndef ORTED_SENSOR_OOM_H
#define ORTED_SENSOR_OOM_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

void oom_start_watching(void);
void oom_stop_watching(void);

/* Whether a kill explains how a child has just ended, after `age` seconds. Each explains only one
 * end. `status` is as from waitpid, and `peak_rss` includes the children that it waited for. */
bool oom_explains(pid_t pid, int status, double age, uint64_t peak_rss);

#endif
