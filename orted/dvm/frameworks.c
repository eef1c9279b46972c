#include "orted/dvm/frameworks.h"

#include <stdlib.h>
#include <string.h>

#include "opal/util/files.h"
#include "opal/util/log.h"
#include "orted/job/settings.h"
#include "orted/sink/hub.h"

/* From here on, what tcp saves over ssh outweighs the wait at a firewall. */
#define HEAVY_CARGO ((uint64_t)64 << 20)

extern const struct ras_component ras_hostfile_component, ras_slurm_component, ras_pbs_component,
    ras_lsf_component, ras_gridengine_component, ras_default_hostfile_component,
    ras_localhost_component;
extern const struct plm_component plm_ssh_component, plm_slurm_component, plm_local_component;
extern const struct rmaps_component rmaps_round_robin_component, rmaps_ppr_component,
    rmaps_seq_component, rmaps_rankfile_component;
extern const struct oob_component oob_channel_component;
extern const struct pstat_component pstat_procfs_component, pstat_cgroup_component;

extern const struct shmem_component shmem_memfd_component, shmem_posix_component;

static const struct component *const shmem_components[] = {&shmem_memfd_component.base,
                                                           &shmem_posix_component.base, NULL};
static const struct component *const ras_components[] = {
    &ras_hostfile_component.base,   &ras_slurm_component.base,
    &ras_pbs_component.base,        &ras_lsf_component.base,
    &ras_gridengine_component.base, &ras_default_hostfile_component.base,
    &ras_localhost_component.base,  NULL};
static const struct component *const plm_components[] = {
    &plm_ssh_component.base, &plm_slurm_component.base, &plm_local_component.base, NULL};
static const struct component *const rmaps_components[] = {
    &rmaps_round_robin_component.base, &rmaps_ppr_component.base, &rmaps_seq_component.base,
    &rmaps_rankfile_component.base, NULL};
static const struct component *const oob_components[] = {&oob_channel_component.base, NULL};
static const struct component *const pstat_components[] = {&pstat_procfs_component.base,
                                                           &pstat_cgroup_component.base, NULL};

static const struct framework ras = {"ras", RAS_INTERFACE_VERSION, ras_components};
static const struct framework plm = {"plm", PLM_INTERFACE_VERSION, plm_components};
static const struct framework rmaps = {"rmaps", RMAPS_INTERFACE_VERSION, rmaps_components};
static const struct framework oob = {"oob", OOB_INTERFACE_VERSION, oob_components};
static const struct framework pstat = {"pstat", PSTAT_INTERFACE_VERSION, pstat_components};
static const struct framework shmem = {"shmem", SHMEM_INTERFACE_VERSION, shmem_components};

const struct framework *const frameworks[] = {&ras,   &rmaps,           &plm, &oob, &pstat,
                                              &shmem, &event_framework, NULL};

void frameworks_set_plugin_path(const char *daemon)
{
    char *path = xasprintf("%s:%.*splugins", param_get("plugin_path", ""),
                           (int)(basename(daemon) - daemon), daemon);
    component_set_plugin_path(path);
    free(path);
}

void frameworks_configure(const struct strv *settings_of_submitter)
{
    param_import(settings_of_submitter);
    log_set_verbose(setting_flag("verbose"));
    char *self = path_of_self();
    frameworks_set_plugin_path(self);
    free(self);
}

const struct ras_component *frameworks_ras(struct error *err)
{
    return (const struct ras_component *)component_select(&ras, err);
}

/* The setting replaces the component that serves when the options call for no particular one. */
const struct rmaps_component *frameworks_rmaps(const char *name, struct error *err)
{
    if (strcmp(name, rmaps_round_robin_component.base.name) == 0)
        name = param_get("rmaps", name);
    return (const struct rmaps_component *)component_find(&rmaps, name, err);
}

const struct pstat_component *frameworks_pstat(bool wants_cgroups, struct error *err)
{
    if (!wants_cgroups && !setting_text("pstat"))
        return &pstat_procfs_component;
    return (const struct pstat_component *)component_select(&pstat, err);
}

const struct shmem_component *frameworks_shmem(struct error *err)
{
    return (const struct shmem_component *)component_select(&shmem, err);
}

static void set_default(const char *name, const char *value)
{
    if (!param_get(name, NULL))
        param_set(name, value, PARAM_COMMAND_LINE, NULL, NULL);
}

bool frameworks_wiring(struct wiring *wiring, uint64_t cargo, struct error *err)
{
    wiring->plm = (const struct plm_component *)component_select(&plm, err);
    if (!wiring->plm)
        return false;
    bool starts_many = wiring->plm->name_variable != NULL;
    set_default("plm", wiring->plm->base.name);
    wiring->root_starts_all = starts_many || setting_flag("no_tree_spawn");
    if (starts_many || setting_text("port_range"))
        set_default("oob", "tcp");
    wiring->falls_back |= cargo >= HEAVY_CARGO && wiring->plm == &plm_ssh_component &&
                          !wiring->root_starts_all && !setting_text("oob");
    set_default("oob", wiring->falls_back ? "tcp" : "channel");
    wiring->oob = (const struct oob_component *)component_select(&oob, err);
    if (!wiring->oob && wiring->falls_back) {
        param_set("oob", "channel", PARAM_COMMAND_LINE, NULL, NULL);
        wiring->oob = &oob_channel_component;
        wiring->falls_back = false;
    }
    if (!wiring->oob)
        return false;
    return wiring->oob->listen || !starts_many ||
           error_set(err, "%s starts all daemons with one command, so it needs --oob tcp",
                     wiring->plm->base.name);
}
