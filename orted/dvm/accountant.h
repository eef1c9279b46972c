/* Follows one running job at the root: samples it while a limit or a sink needs that, reports its
 * events, and ends it when it passes a limit. */
#ifndef ORTED_DVM_ACCOUNTANT_H
#define ORTED_DVM_ACCOUNTANT_H

#include "orted/dvm/root_job.h"
#include "orted/sink/hub.h"

/* Borrows all. It reads the job's settings now. `family` is as for the hub. */
struct accountant *accountant_create(struct daemon *root, struct root_job *job, struct hub *hub,
                                     uint32_t family);
/* Accepts NULL. */
void accountant_destroy(struct accountant *accountant);

/* Call when a sink has come. */
void accountant_review(struct accountant *accountant);

void accountant_on_report(struct accountant *accountant, const struct rank_report *report);
/* The job has passed its --timeout. */
void accountant_on_timeout(struct accountant *accountant, const char *text);
void accountant_on_ranks_ended(struct accountant *accountant);

#endif
