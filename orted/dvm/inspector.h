/* Answers MSG_ASK at the root: sweeps the daemons if that is needed, and sends the census. */
#ifndef ORTED_DVM_INSPECTOR_H
#define ORTED_DVM_INSPECTOR_H

#include "orted/dvm/intake.h"

/* The answer goes to `link`; or, if that is NULL, to the daemon `from`. */
void inspector_serve(struct root *root, struct link *link, uint32_t from,
                     const struct msg_ask *ask);
/* Drops what is under way for a link that has closed; for NULL, all. */
void inspector_cancel(struct root *root, const struct link *link);

#endif
