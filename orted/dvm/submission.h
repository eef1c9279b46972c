/* One job at the root, from its arrival to its exit status. */
#ifndef ORTED_DVM_SUBMISSION_H
#define ORTED_DVM_SUBMISSION_H

#include "orted/dvm/ledger.h"
#include "orted/dvm/root_job.h"
#include "orted/sink/hub.h"

struct submission {
    uint32_t id;
    struct daemon *daemon;
    struct link *link; /* to its prun; NULL once that has gone */
    pid_t submitter;
    int fds[CLIENT_FDS];
    struct strv settings;
    struct strv command;
    struct planner planner;
    struct preview *preview;
    struct root_job *job;
    struct accountant *accountant; /* from its launch to its end */
    uint32_t parent;

    /* Of its family. The others are the leader's alone. */
    struct submission *leader;
    int status;
    char *cause, *unsaid;
    struct audience audience;
    bool is_ending, is_done;
    bool is_over; /* only its sinks are waited for */
    bool has_lost_output;

    double since;  /* it has been queued, or has run */
    uint32_t size; /* 0 until that is known */

    /* In a DVM. */
    bool is_queued;
    unsigned times_passed;
    struct lease lease;
    struct submission *prev, *next;
};

/* Takes over the descriptors and what `submit` holds. It must be cleared, even after a failure. */
bool submission_init(struct submission *submission, struct cluster *cluster,
                     struct msg_submit *submit, const struct root_job_handlers *handlers,
                     struct error *err);

/* Shows the placement if that was asked for, and launches. */
void submission_go(struct submission *submission);
void submission_tell(const struct submission *submission, enum message_type type, const char *text);
void submission_clear(struct submission *submission);

#endif
