/* An ordered list of distinct hosts, each with its slots and the way to log in. */
#ifndef OPAL_UTIL_HOSTLIST_H
#define OPAL_UTIL_HOSTLIST_H

#include <stdint.h>

#include "opal/util/error.h"

#define HOSTLIST_MAX_HOSTS 100000

struct host {
    char *name;             /* as written; an IPv6 address has no brackets */
    char *user;             /* NULL: the default login */
    uint16_t port;          /* 0: the default port */
    uint32_t slots;         /* 0: no count was given, so one for each core */
    uint32_t max_slots;     /* 0: none; else a limit that holds even when oversubscribing */
    uint32_t cpus_per_slot; /* 0: not stated */
};

/* All zero is the empty list. */
struct hostlist {
    struct host *hosts;
    size_t count;
    char *origin; /* where the counts came from, for messages: "hosts.txt", "-H", ... */
};

void hostlist_clear(struct hostlist *list);

#endif
