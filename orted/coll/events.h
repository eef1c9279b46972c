/* Carries events to all nodes of a job: those that ranks raise, and the news that ranks have died.
 * Each daemon passes an event to all its neighbours in the job but the one that brought it. */
#ifndef ORTED_COLL_EVENTS_H
#define ORTED_COLL_EVENTS_H

#include "orted/rml/team.h"

/* `from` is the neighbour that sent it, or this daemon. */
void events_spread(const struct team *team, uint32_t from, enum message_type type,
                   const void *body);

/* At the root of a job that tolerates faults, sends the job the ranks among these that died. */
void events_announce_deaths(const struct team *team, const struct msg_reports *batch);

#endif
