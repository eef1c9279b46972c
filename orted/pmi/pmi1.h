/* The PMI-1 server of one job, which the MPICH family uses. Each rank inherits a socket, sends one
 * request at a time, and waits for the reply. Gets are answered here, from the node's store. */
#ifndef ORTED_PMI_PMI1_H
#define ORTED_PMI_PMI1_H

#include "orted/pmi/services.h"

struct pmi1;

struct pmi1 *pmi1_create(struct services *services);
void pmi1_destroy(struct pmi1 *server);

/* Returns the rank's end, which the caller closes; or -1. */
int pmi1_open_rank(struct pmi1 *server, uint32_t local_index, struct error *err);

/* Reads its last words, since MPICH 5 does not wait for the reply to an abort. */
void pmi1_on_rank_exit(struct pmi1 *server, uint32_t local_index);

bool pmi1_is_in_barrier(const struct pmi1 *server, uint32_t local_index);

#endif
