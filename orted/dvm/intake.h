/* How jobs come to the root, from a client or from a rank that spawns, and how they leave it. */
#ifndef ORTED_DVM_INTAKE_H
#define ORTED_DVM_INTAKE_H

#include "orted/dvm/clients.h"
#include "orted/dvm/meetings.h"
#include "orted/dvm/queue.h"

/* Only root.c and intake.c look inside. */
struct root {
    struct daemon *daemon;
    struct clients clients;
    struct client *starter; /* NULL once it has gone */
    struct cluster cluster;
    struct queue queue;
    struct meetings meetings;
    struct progress *progress;
    struct inspection *inspections;
    const char *name; /* of the DVM */
    uint32_t last_id;
    int door; /* until the DVM is ready */
    bool is_dvm, is_detached, is_ready, winds_down;
};

/* Takes the client's descriptors. The caller places and launches the job. */
struct submission *intake_add(struct root *root, struct client *client, struct msg_submit *submit);
void intake_on_spawn(struct root *root, uint32_t from, struct msg_spawn *request);
void intake_remove(struct root *root, struct submission *submission);

/* Sends MSG_DONE, unless `link` is NULL. */
void intake_answer(struct link *link, int status, const char *text);

#endif
