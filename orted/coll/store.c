#include "orted/coll/store.h"

#include <stdlib.h>
#include <uthash.h>

struct pair {
    char *key;
    char *value;
};

static const struct dss_record pair_record =
    DSS_RECORD(struct pair, DSS_FIELD(struct pair, key, DSS_STRING),
               DSS_FIELD(struct pair, value, DSS_STRING));

struct store_entry {
    struct pair pair;
    UT_hash_handle hh;
};

static struct store_entry *find(const struct store *store, const char *key)
{
    struct store_entry *entry;
    HASH_FIND_STR(store->entries, key, entry);
    return entry;
}

static void take(struct store *store, struct pair pair)
{
    struct store_entry *entry = find(store, pair.key);
    if (entry) {
        free(entry->pair.value);
        free(pair.key);
        entry->pair.value = pair.value;
        return;
    }
    entry = xcalloc(1, sizeof *entry);
    entry->pair = pair;
    HASH_ADD_KEYPTR(hh, store->entries, pair.key, strlen(pair.key), entry);
}

void store_put(struct store *store, const char *key, const char *value)
{
    struct pair pair = {xstrdup(key), xstrdup(value)};
    dss_pack_record(&store->news, &pair_record, &pair);
    take(store, pair);
}

const char *store_get(const struct store *store, const char *key)
{
    const struct store_entry *entry = find(store, key);
    return entry ? entry->pair.value : NULL;
}

bool store_merge(struct store *store, const struct dss_bytes *news)
{
    struct dss_buffer buffer = dss_view(news->data, news->size, false);
    while (buffer.cursor < buffer.size) {
        struct pair pair;
        if (!dss_unpack_record(&buffer, &pair_record, &pair, NULL))
            return false;
        if (pair.key)
            take(store, pair);
        else
            free(pair.value);
    }
    return true;
}

void store_clear(struct store *store)
{
    struct store_entry *entry = store->entries;
    HASH_CLEAR(hh, store->entries);
    for (struct store_entry *next; entry; entry = next) {
        next = entry->hh.next;
        dss_free_record(&pair_record, &entry->pair);
        free(entry);
    }
    dss_buffer_clear(&store->news);
}
