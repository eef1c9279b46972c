/* The hosts of a run, as the root finds them. */
#ifndef ORTED_DVM_HOSTS_H
#define ORTED_DVM_HOSTS_H

#include "opal/util/idset.h"
#include "orted/job/place.h"
#include "orted/proto/message.h"

struct hosts {
    struct hostlist list;
    uint32_t own; /* which of them is this one, or NO_HOST */
    struct own_names *own_names;
    uint32_t *daemon_of; /* by host */
};

/* Asks the `ras` framework, and folds this machine's several names into one host.
 * `listed`, unless it is empty, serves when nothing else names any hosts. */
bool hosts_find(struct hosts *hosts, const struct hostlist *listed, struct error *err);

/* Knows this machine by all its names. NO_HOST if there is none. */
uint32_t hosts_index(struct hosts *hosts, const char *name);

/* Gives a daemon to each host in `used`, or to all if that is NULL, and lists them in the roster.
 * The root is daemon 0, whether or not its host is in the list. */
void hosts_number(struct hosts *hosts, const struct idset *used, struct msg_welcome *roster);
void hosts_clear(struct hosts *hosts);

#endif
