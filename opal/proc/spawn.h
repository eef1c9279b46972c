/* Starts a program quickly, with exactly the descriptors that it is given and no signal blocked. */
#ifndef OPAL_PROC_SPAWN_H
#define OPAL_PROC_SPAWN_H

#include <sched.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/resource.h>
#include <sys/types.h>

/* The number that a child knows its extra descriptor by. Shell scripts take 3 to 5, and 9. */
#define SPAWN_EXTRA_FD 6
#define SPAWN_FDS 4
#define SPAWN_MAX_CPUS 8192

/* None goes above the hard limit that the process inherits. */
struct kernel_limits {
    struct {
        unsigned resource;
        struct rlimit value;
    } each[3];
    size_t count;
};

/* A program as in order.h. It runs from its first order until it is dismissed. */
struct starter {
    char *path;
    int socket; /* 0 while it does not run */
};
void starter_dismiss(struct starter *starter);

struct spawn {
    const char *path;
    char *const *argv;
    char *const *env;
    int fds[SPAWN_FDS];    /* stdin, stdout, stderr, and an extra one or -1 */
    const char *folder;    /* NULL: ours */
    const mode_t *umask;   /* NULL: ours */
    pid_t group;           /* the process group to join; 0: a new one */
    bool leaves_terminal;  /* so that opening /dev/tty fails, and does not stop it for good */
    bool blocks_sigpipe;   /* so that writing to a peer that has gone only fails */
    int death_signal;      /* what it gets when we die; 0: nothing */
    uint64_t mark;         /* as in mark.h; 0: ours */
    bool stops;            /* as by SIGSTOP, before its first instruction */
    bool allows_debugger;  /* any of this user, even where Yama allows only ancestors */
    const cpu_set_t *cpus; /* NULL: ours */
    size_t cpus_size;
    const int *memory_node; /* the NUMA node to prefer, unless we have a policy; NULL: none */
    struct kernel_limits limits;
    struct starter *starter; /* or NULL; it needs all four descriptors */
    const char *cgroup; /* with a starter: the folder of one to start in, if it can; NULL: ours */
};

enum spawn_step { SPAWN_SET_UP, SPAWN_ENTER_FOLDER, SPAWN_RUN_STARTER, SPAWN_EXECUTE };

/* Returns the pid; or -1, with errno and the step that failed. The calling process must have no
 * signal handlers, because the child borrows its memory. */
pid_t spawn_process(const struct spawn *spawn, enum spawn_step *failed);

/* Lifts this process's limit on descriptors as far as allowed. Children get the old limit. */
void spawn_raise_file_limit(void);

/* Looks for a program as a shell in `folder` does, with `search_path` as its PATH. Returns the
 * path, which the caller frees; or NULL with errno: ENOENT if there is no such file. */
char *spawn_find_program(const char *name, const char *search_path, const char *folder);

#endif
