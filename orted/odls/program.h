/* One of a job's programs, found on this node and ready to start. Both calls return 0, or the
 * exit status that their failure gives the job. */
#ifndef ORTED_ODLS_PROGRAM_H
#define ORTED_ODLS_PROGRAM_H

#include "opal/proc/spawn.h"
#include "orted/odls/environment.h"

/* All zero is none. */
struct program {
    const struct app *app;
    char *path;
    const char *folder;
    struct strv env;
    const struct job_spec *spec;
    hwloc_const_bitmap_t cpus; /* the next rank's */
    const int *memory_node;
    uint64_t mark;
    bool stops;
    struct kernel_limits limits;
    struct starter
        starter; /* it has a path, and the next rank a cgroup, only in an accounted job */
    char *cgroup;
};

/* Readies it for one rank. What the ranks of a program share is worked out once. */
int program_prepare(struct program *program, const struct job *job, uint32_t local_index,
                    struct node_facts *node, struct error *err);

/* `group` is the process group to join, or 0 for one of its own. */
int program_start(struct program *program, const int fds[SPAWN_FDS], pid_t group, pid_t *pid,
                  struct error *err);
void program_clear(struct program *program);

#endif
