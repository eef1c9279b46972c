/* The daemon's parent. It only waits; and when the daemon has ended, however that came about, it
 * kills every process that is left and removes the daemon's folder. */
#ifndef ORTED_DVM_GUARDIAN_H
#define ORTED_DVM_GUARDIAN_H

#include <sys/types.h>

#include "orted/odls/session.h"

enum daemon_role { ROLE_ROOT, ROLE_CHILD, ROLE_SIMULATED };

/* Forks. Returns the guardian's pid in the daemon, or -1 if there is no fork; the guardian never
 * returns. It also clears what dead daemons left on this host. */
pid_t guardian_start(struct session *session, enum daemon_role role);

/* Does the guardian's work in the daemon, if the guardian has been killed. */
void guardian_stand_in(pid_t guardian, struct session *session);

#endif
