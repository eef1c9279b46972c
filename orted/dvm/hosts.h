/* The hosts of a run, as the root finds them. */
#ifndef ORTED_DVM_HOSTS_H
#define ORTED_DVM_HOSTS_H

#include "opal/util/idset.h"
#include "orted/proto/message.h"

#define NO_HOST UINT32_MAX

struct hosts {
    struct hostlist list;
    uint32_t own;        /* which of them is this one, or NO_HOST */
    uint32_t *daemon_of; /* by host */
};

/* Asks the `ras` framework, and folds this machine's several names into one host. */
bool hosts_find(struct hosts *hosts, struct error *err);

/* Gives a daemon to each host in `used`, or to all if that is NULL, and lists them in the roster.
 * The root is daemon 0, whether or not its host is in the list. */
void hosts_number(struct hosts *hosts, const struct idset *used, struct msg_welcome *roster);
void hosts_clear(struct hosts *hosts);

#endif
