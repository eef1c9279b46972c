/* The root's jobs in the order of their arrival; and in a DVM, which of them may start. */
#ifndef ORTED_DVM_QUEUE_H
#define ORTED_DVM_QUEUE_H

#include "orted/dvm/submission.h"

struct queue {
    struct submission *jobs;
    struct ledger ledger;
    bool is_open; /* it is a DVM's, which is ready and not stopping */
};

/* Refuses a job that can never fit, and queues any other. */
void queue_admit(struct queue *queue, struct submission *submission);

/* Starts what fits now. */
void queue_advance(struct queue *queue);

/* Takes the hosts of a subtree out of use, and fails the queued jobs that needed them. */
void queue_on_lost(struct queue *queue, struct shape shape, uint32_t top);

#endif
