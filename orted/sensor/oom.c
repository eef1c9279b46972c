#include "orted/sensor/oom.h"

#include <signal.h>
#include <sys/wait.h>

#include "opal/proc/reap.h"
#include "orted/sensor/oom_count.h"
#include "orted/sensor/oom_log.h"

static struct oom_log *kernel_log;
static struct oom_count *count;

void oom_start_watching(void)
{
    if (!kernel_log)
        kernel_log = oom_log_create();
    count = kernel_log ? NULL : oom_count_create();
}

/* The log stays open, since that costs nothing. The count has to be polled. */
void oom_stop_watching(void)
{
    oom_count_destroy(count);
    count = NULL;
}

bool oom_explains(pid_t pid, int status, double age, uint64_t peak_rss)
{
    if (status_to_code(status) != 128 + SIGKILL)
        return false;
    if (!kernel_log)
        return oom_count_take(count);
    return WIFSIGNALED(status) ? oom_log_take(kernel_log, pid, age)
                               : oom_log_take_child(kernel_log, age, peak_rss);
}
