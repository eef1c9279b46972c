/* A job's keys and values on one node. A barrier carries each node's news to all the others. */
#ifndef ORTED_COLL_STORE_H
#define ORTED_COLL_STORE_H

#include "opal/dss/dss.h"

/* All zero is the empty store. */
struct store {
    struct store_entry *entries;
    struct dss_buffer news; /* what was put here since it was last cleared */
};

void store_put(struct store *store, const char *key, const char *value);

/* NULL if there is none. */
const char *store_get(const struct store *store, const char *key);

/* Takes in any number of nodes' news, one after the other. Returns false if they are damaged. */
bool store_merge(struct store *store, const struct dss_bytes *news);
void store_clear(struct store *store);

#endif
