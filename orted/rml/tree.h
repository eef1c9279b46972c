/* This daemon's links to its parent and children, and the routing of messages over them.
 *
 * The tree is fail-stop: a link that closes is never replaced, and takes the subtree below it.
 * A message for a daemon that cannot be reached is dropped. */
#ifndef ORTED_RML_TREE_H
#define ORTED_RML_TREE_H

#include "opal/util/idset.h"
#include "orted/proto/message.h"
#include "orted/rml/shape.h"

struct tree_handlers {
    message_fn *on_message;
    void (*on_lost)(void *arg, uint32_t neighbour, const char *reason);
};

struct tree {
    struct shape shape;
    uint32_t self;
    struct daemon_range children;

    const struct tree_handlers *handlers;
    void *arg;
    struct neighbour *neighbours;
};

struct tree *tree_create(struct shape shape, uint32_t self, const struct tree_handlers *handlers,
                         void *arg);
void tree_destroy(struct tree *tree);

/* Takes over the link to the parent or a child, and watches it with heartbeats. */
void tree_attach(struct tree *tree, uint32_t neighbour, struct link *link, double patience);

/* Closes that link, if there is one, without calling on_lost. */
void tree_detach(struct tree *tree, uint32_t neighbour);

/* A message to this daemon itself is handled before the call returns. */
void tree_send(struct tree *tree, uint32_t to, enum message_type type, const void *body);

/* Whether that many bytes fit in a message. If not, it fails the job. */
bool tree_can_carry(struct tree *tree, uint32_t job, size_t size);

/* Not for the root. */
void tree_send_up(struct tree *tree, enum message_type type, const void *body);

/* Encodes once for the children in the set; NULL stands for all. */
void tree_send_down(struct tree *tree, const struct idset *children, enum message_type type,
                    const void *body);

#endif
