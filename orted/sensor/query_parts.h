/* What the files that answer queries share. */
#ifndef ORTED_SENSOR_QUERY_PARTS_H
#define ORTED_SENSOR_QUERY_PARTS_H

#include "opal/util/error.h"
#include "orted/sensor/query.h"

enum query_key { KEY_PROC, KEY_SESSION, KEY_FILE, KEY_FS, KEY_TYPE, KEY_DIR, KEY_USER, KEY_COUNT };

struct query {
    const char *values[KEY_COUNT]; /* those that its row asks for are there; the others are NULL */
    struct query_factors factors;
};

#define QUERY_MISSING "missing parameter: "
#define QUERY_BAD "bad parameter: "
#define QUERY_ABSENT "no such object: "
#define QUERY_FAILED "system failure: "

/* Returns the answer, which the caller frees; or NULL. */
typedef char *query_fn(const struct query *query, struct error *err);

query_fn query_cput, query_mem, query_resi, query_walltime, query_pids; /* query_processes.c */
query_fn query_sessions, query_nsessions, query_nusers;
query_fn query_ncpus, query_physmem, query_totmem, query_availmem; /* query_node.c */
query_fn query_loadave, query_idletime;
query_fn query_size, query_quota; /* query_files.c */

char *query_format_size(uint64_t bytes);

/* Says what errno means for `path`, and returns NULL. */
char *query_fail_at(const char *path, struct error *err);

#endif
