/* The root asks some daemons the same question, with a bounded number of requests in flight. */
#ifndef ORTED_DVM_SWEEP_H
#define ORTED_DVM_SWEEP_H

#include "orted/dvm/daemon.h"

/* Neither is called before sweep_start returns. */
struct sweep_handlers {
    /* It may take fields, by zeroing them. A daemon that is lost or too slow gives none. */
    void (*on_readings)(void *arg, uint32_t daemon, struct msg_readings *readings);
    void (*on_done)(void *arg); /* may destroy the sweep */
};

/* Takes the set of daemons. */
struct sweep *sweep_start(struct daemon *root, struct idset *daemons, const struct msg_probe *probe,
                          const struct sweep_handlers *handlers, void *arg);
/* Accepts NULL, and a sweep that is not done. */
void sweep_destroy(struct sweep *sweep);

/* Adds the daemons that have ranks of the job. */
void sweep_add_job(struct idset *daemons, const struct job *job);

#endif
