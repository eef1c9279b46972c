/* The daemon's parent. It only waits; and when the daemon has ended, however that came about, it
 * kills every process that is left and removes the daemon's folder. */
#ifndef ORTED_DVM_GUARDIAN_H
#define ORTED_DVM_GUARDIAN_H

#include <sys/types.h>

#include "orted/odls/session.h"

enum daemon_role { ROLE_ROOT, ROLE_DETACHED, ROLE_CHILD, ROLE_SIMULATED };

/* Forks. Returns the guardian's pid in the daemon, or -1 if there is no fork; the guardian never
 * returns. It also clears what dead daemons left on this host. */
pid_t guardian_start(struct session *session, enum daemon_role role);

/* A frozen daemon holds ranks and pipes, and nobody may be able to hang up on it: a root has no
 * parent, and one srun serves many. So its guardian kills it, some time after its neighbours would
 * have noticed. The daemon calls this. */
void guardian_set_link_timeout(double seconds);

/* The daemon does this too before it exits, since the guardian may be killed at any moment. */
void guardian_clean_up(struct session *session);

#endif
