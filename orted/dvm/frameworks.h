/* The frameworks, and the components that are built into the daemon. */
#ifndef ORTED_DVM_FRAMEWORKS_H
#define ORTED_DVM_FRAMEWORKS_H

#include "orted/oob.h"
#include "orted/plm.h"
#include "orted/pstat.h"
#include "orted/ras.h"
#include "orted/rmaps.h"
#include "orted/shmem.h"

extern const struct framework *const frameworks[]; /* NULL ends them */

/* The setting's folders, and the one beside the daemon's file. */
void frameworks_set_plugin_path(const char *daemon);
/* Takes on the submitter's settings. */
void frameworks_configure(const struct strv *settings);

const struct shmem_component *frameworks_shmem(struct error *err);
const struct ras_component *frameworks_ras(struct error *err);
const struct rmaps_component *frameworks_rmaps(const char *name, struct error *err);

/* How this run starts and links its daemons. */
struct wiring {
    const struct plm_component *plm;
    const struct oob_component *oob;
    bool root_starts_all;
    bool falls_back; /* to the launch command's stdio, where `oob` cannot load or connect */
};

/* The root's choice also goes into the settings, so that every daemon makes the same.
 * `cargo` is the bytes that every link is known to have to carry. A child first sets
 * `falls_back` as its parent has it. */
bool frameworks_wiring(struct wiring *wiring, uint64_t cargo, struct error *err);

/* Without `wants_cgroups`, no time is spent to find out whether there could be any. */
const struct pstat_component *frameworks_pstat(bool wants_cgroups, struct error *err);

#endif
