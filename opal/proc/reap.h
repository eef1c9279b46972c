/* Collects this process's children, and says how they ended. */
#ifndef OPAL_PROC_REAP_H
#define OPAL_PROC_REAP_H

#include <stdbool.h>
#include <sys/resource.h>
#include <sys/types.h>

#include "opal/util/idset.h"

/* `status` is as from waitpid. */
typedef void reap_fn(void *arg, int status);

/* `fn` is called once, when the child has ended, unless it is forgotten first. */
void reap_watch(pid_t pid, reap_fn *fn, void *arg);
void reap_forget(pid_t pid);
bool reap_is_watched(pid_t pid);

/* `fn` sees each child that reap_children collects, while it is still a zombie. NULL: nobody. */
typedef void reap_observer_fn(pid_t pid, const struct rusage *usage);
void reap_observe(reap_observer_fn *fn);

/* Call on SIGCHLD. It also collects orphans that nobody watches. */
void reap_children(void);

void reap_list_children(struct idset *pids);

/* Signals those of our descendants that are in a process group which also has others.
 * Returns whether there were any. */
bool reap_signal_own_in_group(pid_t group, int signal);

/* Kills and collects every descendant of a subreaper, but for the children in `spared` and what
 * they started. It blocks, for a few seconds at most. Returns whether there were any. */
bool reap_kill_descendants(const struct idset *spared);

/* Likewise, but only chosen ones among the children that nobody watches. */
typedef bool reap_choice_fn(const void *arg, pid_t pid);
void reap_kill_orphans(reap_choice_fn *is_chosen, const void *arg);

/* The status as a shell gives it: the exit code, or 128 + signal. */
int status_to_code(int status);

struct status_text {
    char text[48];
};

/* "SIGSEGV" */
struct status_text signal_name(int signal);

/* "exited with 3", or "was killed by SIGSEGV". */
struct status_text status_describe(int status);

#endif
