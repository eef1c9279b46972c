/* An ordered list of distinct hosts, each with its slots and the way to log in.
 *
 * Names are compared whole and without regard to letter case. Every name and user in a list is
 * safe on a command line: it does not start with '-', and holds nothing that a shell acts on. */
#ifndef OPAL_UTIL_HOSTLIST_H
#define OPAL_UTIL_HOSTLIST_H

#include <stdint.h>

#include "opal/util/error.h"

#define HOSTLIST_MAX_HOSTS 100000
#define HOSTLIST_MAX_EXPANDED 1000000 /* names from ranges, which may repeat a host */
#define HOSTLIST_MAX_SLOTS 1000000    /* on one host; a list's total needs 64 bits */
#define HOSTLIST_MAX_NAME 255

struct host {
    char *name;             /* as written; an IPv6 address has no brackets */
    char *user;             /* NULL: the default login */
    uint16_t port;          /* 0: the default port */
    uint32_t slots;         /* 0: no count was given, so one for each core */
    uint32_t max_slots;     /* 0: none; else a limit that holds even when oversubscribing */
    uint32_t cpus_per_slot; /* 0: not stated. Else the least that a rank of a DVM gets */
};

/* All zero is the empty list. Only this module adds hosts or changes their names.
 * After a failure a list may hold some of the hosts, and must still be cleared. */
struct hostlist {
    struct host *hosts;
    size_t count;
    char *origin; /* where the counts came from, for messages: "hosts.txt", "-H", ... */
    size_t capacity, expanded;
    struct hostlist_key *index;
};

/* Adds a copy of `host`, or merges it with the host of the same name. Then their slots add up,
 * with one for a mention without a count, and their other settings must not disagree. */
bool hostlist_add(struct hostlist *list, const struct host *host, struct error *err);

/* Like hostlist_add, but `pattern->name` may hold ranges, as in "n[01-16]". */
bool hostlist_add_range(struct hostlist *list, const struct host *pattern, struct error *err);

/* Adds the hosts of a list such as "a:2,b,me@n[1-4],[::1]:2".
 * A name without a count is one slot for each mention. */
bool hostlist_parse(struct hostlist *list, const char *text, struct error *err);

/* NULL if there is none. The pointer lasts until the next addition. */
struct host *hostlist_find(const struct hostlist *list, const char *name);

void hostlist_clear(struct hostlist *list);

/* Cuts "[user@]name[:slots]" into pieces, to which the name and user of `host` then point.
 * The count "*" gives 0 slots. Fields that the text does not give are left alone. */
bool host_parse(struct host *host, char *text, struct error *err);

/* Reads a count of slots or CPUs. `what` names it in the error. */
bool host_parse_count(const char *what, const char *text, uint32_t *count, struct error *err);

#endif
