/* The inside of a job on a daemon, for node_job.c and node_jobs.c alone. */
#ifndef ORTED_DVM_NODE_JOB_PARTS_H
#define ORTED_DVM_NODE_JOB_PARTS_H

#include "orted/dvm/node_job.h"
#include "orted/iof/inflow.h"
#include "orted/pmi/pmi1.h"
#include "orted/sensor/sensor.h"
#include "orted/shm/broker.h"
#include "orted/shm/delivery.h"

struct node_job {
    struct daemon *daemon;
    struct job *job;
    struct job_ends ends;
    struct services services;
    struct inflow *inflow;
    struct pmi1 *pmi1;
    struct stock stock;
    struct broker *broker;
    struct delivery *delivery; /* NULL without shared files */
    struct sensor *sensor;     /* NULL if no rank can start here */
    char *cannot_host;         /* why no rank can start here */

    struct idset ended;     /* ranks here and below */
    struct bytebuf reports; /* of struct rank_report, to be passed up together */
    struct watch *pass_up;
    struct node_job *next;
};

/* Of a rank here or below, to be passed up. */
void node_job_add_report(struct node_job *node_job, const struct rank_report *report);
/* Stops waiting for a child that was lost. */
void node_job_drop_branch(struct node_job *node_job, uint32_t child);

#endif
