/* What the kernel enforces or counts for a rank: its resource limits and its cgroup. */
#ifndef ORTED_ODLS_CONFINE_H
#define ORTED_ODLS_CONFINE_H

#include "opal/proc/spawn.h"
#include "orted/job/job.h"

struct kernel_limits confine_limits(const struct job *job);

/* Makes a cgroup for the job below `home`, and in it one named after each local index. Returns its
 * folder, or NULL. Whatever is left of it goes with the daemon's folder. */
char *confine_make_cgroups(const struct job *job, const char *home, const char *daemon_folder);

#endif
