/* The victims of the OOM killer that the kernel's log names from now on. */
#ifndef ORTED_SENSOR_OOM_LOG_H
#define ORTED_SENSOR_OOM_LOG_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct oom_log;

/* NULL if the log cannot be read, or its pids are not ours. It lasts as long as the process. */
struct oom_log *oom_log_create(void);

/* Both find a victim of the last `age` seconds, and forget it. */
bool oom_log_take(struct oom_log *log, pid_t pid, double age);
/* The log names no parents. So this takes a recent one that has been waited for, and was no larger
 * than the parent's `peak_rss`, which would include it. */
bool oom_log_take_child(struct oom_log *log, double age, uint64_t peak_rss);

/* Reads one record of /dev/kmsg. `rss` is a lower bound. */
bool oom_log_parse(const char *record, pid_t *pid, uint64_t *rss);

#endif
