/* The table of data types, and how to add a row to it. */
#ifndef OPAL_DSS_REGISTRY_H
#define OPAL_DSS_REGISTRY_H

#include "opal/dss/dss.h"

struct dss_type_info;

/* `pack` and `unpack` work through dss_pack and dss_unpack of other types, at least one.
 * `unpack` and `copy` are given a zeroed destination. A failed `unpack` need not clean up:
 * `free` is called on what it left, and so must accept a zeroed or partly filled value. */
struct dss_methods {
    void (*pack)(struct dss_buffer *buffer, const struct dss_type_info *type, const void *value);
    bool (*unpack)(struct dss_buffer *buffer, const struct dss_type_info *type, void *value,
                   struct error *err);
    int (*compare)(const struct dss_type_info *type, const void *a, const void *b);
    void (*print)(FILE *out, const struct dss_type_info *type, const void *value);

    /* Both NULL for a type that owns no memory. */
    void (*copy)(const struct dss_type_info *type, void *to, const void *from);
    void (*free)(const struct dss_type_info *type, void *value);
};

struct dss_type_info {
    dss_type id;
    const char *name;
    size_t size; /* of the C type */
    const struct dss_methods *methods;
    const struct dss_record *record; /* for dss_record_methods */
};

/* The methods of any type that a record describes. */
extern const struct dss_methods dss_record_methods;

/* Adds a type, unless its id is taken or out of range. The row is not copied, and must outlive
 * every use of dss. No other thread may be using dss during the call. */
bool dss_register(const struct dss_type_info *type, struct error *err);

/* Returns NULL for an unknown id. */
const struct dss_type_info *dss_find_type(dss_type id);

#endif
