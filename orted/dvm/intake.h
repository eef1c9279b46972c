/* How jobs come to the root, from a client or from a rank that spawns, and how they leave it. */
#ifndef ORTED_DVM_INTAKE_H
#define ORTED_DVM_INTAKE_H

#include "orted/dvm/clients.h"
#include "orted/dvm/meetings.h"
#include "orted/dvm/monitor.h"
#include "orted/dvm/queue.h"

/* Only the parts of the root look inside. */
struct root {
    struct daemon *daemon;
    struct clients clients;
    struct client *starter; /* NULL once it has gone */
    struct cluster cluster;
    struct queue queue;
    struct meetings meetings;
    struct progress *progress;
    struct inspection *inspections;
    struct hub hub;
    struct monitor monitor;
    struct watcher *watchers;
    char *trouble;    /* with the DVM's own sinks, until someone is told */
    const char *name; /* of the DVM */
    uint32_t last_id;
    int door; /* until the DVM is ready */
    bool is_dvm, is_detached, is_ready, winds_down;
    bool has_done_only_job, will_be_retried;
};

/* Takes the client's descriptors. The caller places and launches the job. */
struct submission *intake_add(struct root *root, struct client *client, struct msg_submit *submit);
void intake_on_spawn(struct root *root, uint32_t from, struct msg_spawn *request);
void intake_remove(struct root *root, struct submission *submission);

/* Gives the submitter its status, once the family is over and its sinks have ended. */
void intake_dismiss(struct root *root, struct submission *leader);
/* Stops the daemon if no job will come, as soon as the watchers have had all. */
void intake_stop_if_idle(struct root *root);

/* Sends MSG_DONE, unless `link` is NULL. */
void intake_answer(struct link *link, int status, const char *text);

#endif
