/* Finds out when a subtree is up, and what its nodes are like. Each daemon tells its parent once,
 * for its whole subtree, with one topology for each kind of node. */
#ifndef ORTED_DVM_SURVEY_H
#define ORTED_DVM_SURVEY_H

#include <hwloc.h>

#include "orted/dvm/daemon.h"

/* At the root, it ends with root_on_ready. */
struct survey *survey_create(struct daemon *daemon);
void survey_destroy(struct survey *survey);

/* Takes what it needs of the message. */
void survey_add(struct survey *survey, uint32_t child, struct msg_ready *ready);

/* These two are for the root. The topologies are by daemon, and last as long as the survey. */
uint32_t survey_devices(const struct survey *survey);
const hwloc_topology_t *survey_topologies(struct survey *survey, struct error *err);

#endif
