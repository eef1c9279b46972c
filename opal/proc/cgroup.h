/* Finds and removes control groups. */
#ifndef OPAL_PROC_CGROUP_H
#define OPAL_PROC_CGROUP_H

#include <sys/types.h>

#define CGROUP_MOUNT "/sys/fs/cgroup"

/* The folder of a process's group, which the caller frees; or NULL. `controller` names a hierarchy
 * of version 1, and "" that of version 2. In a container the folder may not exist. */
char *cgroup_folder_of(pid_t pid, const char *controller);

/* Kills whatever is in a group of version 2, and removes it with those below it. It blocks while
 * they die, for two seconds at most. */
void cgroup_remove(const char *folder);

#endif
