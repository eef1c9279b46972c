/* A submitted job and all that it has spawned. They share one prun: its stdout and stderr, its
 * signals, and one exit status. The submitted one leads, and stays until the last has ended. */
#ifndef ORTED_DVM_FAMILY_H
#define ORTED_DVM_FAMILY_H

#include "orted/dvm/queue.h"

/* The child's spec and settings. It takes the programs from `request`. */
void family_describe_child(const struct submission *parent, struct msg_spawn *request,
                           struct msg_submit *child);

/* Places a child at once, since its parent holds slots while it waits. */
bool family_place_child(struct queue *queue, struct submission *child, struct error *err);

void family_interrupt(const struct queue *queue, const struct submission *member,
                      const struct msg_signal *request);

void family_hurry(const struct queue *queue, const struct submission *member);

/* Ends the others, since `member` is ending with that status. */
void family_end(const struct queue *queue, struct submission *member, int status);
bool family_has_children(const struct queue *queue, const struct submission *leader);

#endif
