/* Hands one job and this process's stdio to a root daemon, and passes signals on. */
#ifndef ORTED_TOOLS_RUN_H
#define ORTED_TOOLS_RUN_H

#include "orted/job/spec.h"

/* Returns the job's status once nothing of it is left. A process can call it only once. */
int run_job(const struct job_spec *spec);

/* Lets a blocked signal do to this process what it does by default. */
void run_default_action(int signal);

#endif
