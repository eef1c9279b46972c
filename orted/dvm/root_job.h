/* A job as the root sees it: decides when it must end, says why, and gives its exit status. */
#ifndef ORTED_DVM_ROOT_JOB_H
#define ORTED_DVM_ROOT_JOB_H

#include "orted/dvm/daemon.h"

struct root_job_handlers {
    void (*on_stop)(void *arg, int status);           /* it is being ended early */
    void (*on_late)(void *arg);                       /* and that for its time limit */
    void (*on_progress)(void *arg, const char *text); /* as for job_ends */
    /* These come from the loop. */
    void (*on_timeout)(void *arg, const char *text); /* it must see to root_job_end_late */
    void (*on_report)(void *arg, const struct rank_report *report); /* before that is judged */
    void (*on_news)(void *arg);                                     /* some ranks may have ended */
    void (*on_ranks_ended)(void *arg); /* though their output may still wait for its reader */
    /* `text` is a message that could not go to the job's stderr. */
    void (*on_done)(void *arg, int status, const char *text);
};

struct root_job *root_job_create(struct daemon *daemon, const struct job_spec *spec,
                                 const struct root_job_handlers *handlers, void *arg);
void root_job_destroy(struct root_job *job);

/* Its time limit runs from now. */
void root_job_start_clock(struct root_job *job);

/* NULL until it is launched. */
const struct job *root_job_placed(const struct root_job *job);
bool root_job_rank_has_ended(const struct root_job *job, uint32_t rank);
bool root_job_is_waiting(const struct root_job *job);
/* Its ranks have not all ended, nor been told to. */
bool root_job_is_running(const struct root_job *job);
/* The words for its first failure, or NULL. */
const char *root_job_cause(const struct root_job *job);

/* Takes the plan, and borrows the descriptors. Returns whether the copy of stdin will be read. */
bool root_job_launch(struct root_job *job, struct job_plan *plan, const int fds[CLIENT_FDS]);

/* Ends a job that is not to be launched, with success. */
void root_job_skip(struct root_job *job);

/* It has spawned a job, which writes to the same descriptors. */
void root_job_share_output(struct root_job *job);

/* A line for its stderr. */
void root_job_say(struct root_job *job, const char *text);

/* Ends the job, even one that was told to keep going. */
void root_job_fail(struct root_job *job, int status, const char *text);

/* The same for a time limit, after which no reader is waited for. */
void root_job_end_late(struct root_job *job, const char *text);
/* Fixes its status unless it has one, without ending it. */
void root_job_doom(struct root_job *job, int status);
/* Once the job is ending, a rank's death may be our own doing, and is no news. */
bool root_job_is_failure_news(const struct root_job *job);
/* Its status is final, so no later failure may be told as its cause. */
void root_job_settle(struct root_job *job);
/* Keeps the first cause, and says it. */
void root_job_give_cause(struct root_job *job, const char *text);
/* From now on, a stalled reader gets only the grace time. */
void root_job_hurry(struct root_job *job);
void root_job_interrupt(struct root_job *job, const struct msg_signal *request);

/* The scheduler has signalled the daemons that it started, and their ranks. The root's own ranks
 * are outside that step. */
void root_job_on_step_signal(struct root_job *job, int signal);
void root_job_on_lost(struct root_job *job, const struct msg_lost *lost);

#endif
