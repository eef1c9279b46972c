/* Ends a job whose time has run out. First it asks what its ranks are doing, and those of the jobs
 * that it has spawned, to tell the user. */
#ifndef ORTED_DVM_INQUEST_H
#define ORTED_DVM_INQUEST_H

#include "orted/dvm/root_job.h"

/* `text` says which limit it was. */
struct inquest *inquest_start(struct daemon *root, struct root_job *job, const char *text);
/* Waits for no more answers. A second call does nothing. */
void inquest_conclude(struct inquest *inquest);
/* Accepts NULL. */
void inquest_destroy(struct inquest *inquest);

#endif
