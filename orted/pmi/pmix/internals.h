/* What the daemon needs of libpmix, and its API does not offer. These functions use the internal
 * headers that the library installs. They do nothing if configure did not find those, or if the
 * running library is not the very release that they describe. */
#ifndef ORTED_PMI_PMIX_INTERNALS_H
#define ORTED_PMI_PMIX_INTERNALS_H

#include "config.h"
#include "orted/pmi/pmix/library.h"

/* What these files assume of the library's code holds for 4.2 and 5.0. */
#if defined HAVE_PMIX_INTERNALS && PMIX_NUMERIC_VERSION < 0x00050100
#define KNOWS_INTERNALS 1
#include <src/include/pmix_config.h>
#include <src/mca/gds/gds.h>
#include <src/server/pmix_server_ops.h>

bool internals_match(void);
pmix_namespace_t *internals_find_job(const char *name);
#else
#define KNOWS_INTERNALS 0
#endif

/* For the library's thread. Each client that it refuses costs the rank's record a reference too
 * many, so a job's records are pinned from its registration until just before its deregistration.
 * After that, the third frees what the library has kept. */
void internals_pin_ranks(const char *name);
void internals_unpin_ranks(const char *name);
void internals_forget_job(const char *name);

/* For the library's thread. Adds the namespaces, among those with this prefix, of closed clients.
 */
void internals_list_departed(const char *prefix, struct strv *names);

void fences_list_waiting(const char *job_name, fencing_fn *fn, void *arg);
void fences_spare_ended(const char *job_name, const struct idset *ended);

/* Call it once, before the library has clients. */
void leaks_plug(void);

#endif
