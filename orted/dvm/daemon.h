/* One daemon: its place in the tree, and the parts that hang on it. */
#ifndef ORTED_DVM_DAEMON_H
#define ORTED_DVM_DAEMON_H

#include "orted/coll/directory.h"
#include "orted/dvm/frameworks.h"
#include "orted/rml/requests.h"
#include "orted/rml/tree.h"

struct daemon {
    const char *folder; /* private to it */
    pid_t guardian;
    struct wiring wiring;
    uint8_t key[OOB_KEY_SIZE];
    struct msg_welcome roster; /* the same on all daemons, but for `daemon` */

    struct tree *tree;
    struct survey *survey;
    struct directory directory; /* empty but at the root */
    struct children *children;
    struct idset lost_children;
    struct idset lost;        /* daemons anywhere, each with its subtree */
    struct requests requests; /* those that belong to no job */
    struct node_job *jobs;
    struct root *root; /* NULL on the others */

    bool is_stopping;
    int exit_status;
};

/* Call it before any thread starts. */
void daemon_init(struct daemon *daemon, const char *folder, pid_t guardian);

/* Takes its place and the roster, and starts its children. `parent` is NULL at the root. */
void daemon_start(struct daemon *daemon, struct msg_welcome *roster, struct link *parent);

/* Kills the ranks, lets the children go, and ends the loop when they have gone. */
void daemon_stop(struct daemon *daemon);
void daemon_clear(struct daemon *daemon);

const char *daemon_name(const struct daemon *daemon, uint32_t id);

bool daemon_is_lost(const struct daemon *daemon, uint32_t id);

/* Tells the root that a daemon could not start or has gone, and stops waiting for it. */
void daemon_report_lost(struct daemon *daemon, struct msg_lost lost);

#endif
