/* A daemon's private folder, for everything that it and its ranks keep in files.
 *
 * It lies in /dev/shm, or in the temporary folder where that cannot be written. The daemon and
 * its guardian hold a lock on it, so a folder without a lock was left by a total kill. */
#ifndef ORTED_ODLS_SESSION_H
#define ORTED_ODLS_SESSION_H

#include "opal/util/error.h"

#define SESSION_NAME_PREFIX "orted-session." /* then the time of creation, and a random part */

struct session {
    char *path;
    int lock;
};

/* Where the folders lie. The caller frees it. */
char *session_base_folder(void);

bool session_create(struct session *session, struct error *err);

/* Call it when no rank runs any more. It does nothing if another process has removed it. */
void session_remove(struct session *session);

/* Call it before making a symbolic link into `folder`, or a cgroup of the same name, at `path`
 * outside it. That is then removed with the folder. */
bool session_note_outside(const char *folder, const char *path);

/* Removes what this user's dead daemons have left. */
void session_sweep_stale(void);

#endif
