/* Carries work from any thread to the loop, in the order in which it was posted. */
#ifndef OPAL_EVENT_MAILBOX_H
#define OPAL_EVENT_MAILBOX_H

#include "opal/util/error.h"

struct mailbox;
typedef void mailbox_fn(void *arg);

struct mailbox *mailbox_create(struct error *err);

/* Drops what was not delivered. No thread may post any more. */
void mailbox_destroy(struct mailbox *mailbox);

/* The only call for other threads. The loop will call `fn(arg)`. */
void mailbox_post(struct mailbox *mailbox, mailbox_fn *fn, void *arg);

/* Delivers now what has been posted, for a caller that must not overtake it. */
void mailbox_deliver(struct mailbox *mailbox);

#endif
