/* A job's ranks on this node: starts them, signals them, and reports how each one ended. */
#ifndef ORTED_ODLS_RANKS_H
#define ORTED_ODLS_RANKS_H

#include "opal/proc/spawn.h"
#include "orted/odls/environment.h"
#include "orted/proto/message.h"

struct rank_io {
    int fds[SPAWN_FDS]; /* -1 until opened; closed after the start */
    bool has_real_stdin;
};

struct ranks_hooks {
    bool (*open)(void *arg, uint32_t local_index, struct rank_io *io, struct error *err);
    /* `age` is the time that the start has taken. */
    void (*on_start)(void *arg, uint32_t local_index, pid_t pid, double age);
    /* Before its report: the last chance to hear what the rank said. */
    void (*on_exit)(void *arg, uint32_t local_index);
    /* It may add to the report. */
    void (*report)(void *arg, uint32_t local_index, struct rank_report *report);
    /* Every rank has been reported, and what was told to end has ended. */
    void (*on_done)(void *arg);
};

struct ranks;

/* Borrows `job` and `node`. */
struct ranks *ranks_create(const struct job *job, struct node_facts *node,
                           const struct ranks_hooks *hooks, void *arg);

/* They start from the loop, a few at a time. */
void ranks_start(struct ranks *all);
/* Kills what the ranks have left running. */
void ranks_kill_strays(const struct ranks *all);
/* Kills the ranks that still run. */
void ranks_destroy(struct ranks *all);

void ranks_signal(struct ranks *all, const struct msg_signal *order);
/* Lets go of those that were stopped for a debugger. */
void ranks_resume(struct ranks *all);
void ranks_control(struct ranks *all, const struct msg_control *order);

/* All but what it uses. The caller frees it. */
struct rank_reading ranks_describe(const struct ranks *all, uint32_t local_index);

/* What a rank told the PMIx or PMI-1 server. `text` may be NULL. */
void ranks_note_wireup(struct ranks *all, uint32_t id, enum wireup wireup);
void ranks_note_abort(struct ranks *all, uint32_t id, int code, const char *text);

#endif
