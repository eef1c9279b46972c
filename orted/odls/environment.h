/* The variables of a rank: the submitter's, and those by which MPI libraries and scripts of both
 * families find their place. docs/prun.md lists them. */
#ifndef ORTED_ODLS_ENVIRONMENT_H
#define ORTED_ODLS_ENVIRONMENT_H

#include "opal/util/env.h"
#include "orted/odls/node.h"

/* Fills the empty `env` with what all ranks of one program share. */
void environment_for_app(struct strv *env, const struct job *job, uint32_t app,
                         const struct node_facts *node);

/* Changes it for the next rank. */
void environment_for_rank(struct strv *env, const struct job *job, uint32_t local_index);

/* Adds what a rank gives to the job that it spawns, but for what describes that rank or its node.
 */
void environment_add_from_parent(struct strv *env, const struct strv *given);

#endif
