/* The start and the end of a job as events, and the sinks that its submitter has asked for. */
#ifndef ORTED_DVM_ANNALS_H
#define ORTED_DVM_ANNALS_H

#include "orted/dvm/submission.h"

/* Before the launch. Returns whether any sink will hear of the job. */
bool annals_open(struct submission *submission);
/* After it. This also gives the job its accountant. */
void annals_note_start(struct submission *submission);
/* For a leader, call it when its whole family has ended. */
void annals_note_end(struct submission *submission, int status, const char *cause);

#endif
