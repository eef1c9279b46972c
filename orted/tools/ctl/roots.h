/* Reaches the root daemons of this user on this host: the DVM that the settings name; or else every
 * DVM, and the root of every other job. They are asked side by side, so none holds up another. */
#ifndef ORTED_TOOLS_CTL_ROOTS_H
#define ORTED_TOOLS_CTL_ROOTS_H

#include "opal/event/loop.h"
#include "orted/proto/message.h"

struct known_root {
    char *path; /* for rendezvous_open */
    pid_t pid;
    struct msg_census census; /* its last answer; empty before the first */
    bool is_silent;

    struct roots *all;
    struct call *call; /* NULL unless it is being asked */
    int socket;
    double asked_at;
    struct msg_census next_census;
    struct known_root *prev, *next;
};

struct roots {
    uint32_t pid; /* unless it is 0, only the jobs of this prun are kept */
    struct known_root *each;
    watch_fn *on_change; /* for roots_refresh: one has answered, or gone */
    void *arg;
};

/* Returns when all have answered or count as silent. It is an error if the chosen DVM or prun is
 * not among them. They must be cleared, even after a failure. */
bool roots_ask(struct roots *roots, uint32_t pid, const struct msg_ask *ask, struct error *err);

/* For a caller that runs the loop: asks those that owe no answer, new ones too. */
void roots_refresh(struct roots *roots, const struct msg_ask *ask);
void roots_clear(struct roots *roots);

/* Returns a socket to the root of the job of that prun, and sets `*job`; or for 0, to the DVM.
 * Or -1. */
int roots_connect(uint32_t pid, uint32_t *job, struct error *err);

/* Asks that one root. It is an error if it has no such host as `ask` may name. */
bool roots_ask_one(uint32_t pid, const struct msg_ask *ask, struct msg_census *census,
                   struct error *err);

#endif
