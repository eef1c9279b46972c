/* A job on one daemon: wires its services together.
 * Daemons without ranks of the job have one too, if they lie on the way to some. */
#ifndef ORTED_DVM_NODE_JOB_H
#define ORTED_DVM_NODE_JOB_H

#include "orted/dvm/daemon.h"
#include "orted/iof/outlet.h"

/* Where a job ends at the root. All of it is borrowed. */
struct job_ends {
    struct outlet *outlet;
    int stdin_fd, stdin_copy_fd;
    void (*on_reports)(void *arg, const struct msg_reports *reports);
    void (*on_progress)(void *arg, const char *text); /* of shared files; NULL erases it */
    void *arg;
};

/* Takes over the job, sends it on down, and starts the local ranks from the loop.
 * `ends` is NULL except at the root. */
struct node_job *node_job_launch(struct daemon *daemon, struct job *job,
                                 const struct job_ends *ends);

/* Kills what still runs of it here. */
void node_job_destroy(struct node_job *node_job);

/* Destroys a job that is over, here and below, and removes what it has left. */
void node_job_free(struct node_job *node_job);

/* Signal the ranks on this node; and those here and below. */
void node_job_signal_here(struct node_job *node_job, const struct msg_signal *order);
void node_job_signal(struct node_job *node_job, const struct msg_signal *order);

#endif
