#include "opal/topo/topo.h"
#include "orted/pmi/gate.h"
#include "orted/pmi/pmix/internals.h"

static void mark_thread(pmix_status_t status, void *arg)
{
    gate_mark_library_thread();
}

static bool start(const char *node_name, const char *folder, struct error *err)
{
    pmix_topology_t topology = {.source = "hwloc", .topology = topo_local(err)};
    if (!topology.topology)
        return false;
    pmix_info_t info[7] = {0};
    PMIx_Info_load(&info[0], PMIX_SERVER_NSPACE, SERVER_NAMESPACE, PMIX_STRING);
    PMIx_Info_load(&info[1], PMIX_SERVER_RANK, &(pmix_rank_t){0}, PMIX_PROC_RANK);
    PMIx_Info_load(&info[2], PMIX_SERVER_TMPDIR, folder, PMIX_STRING);
    PMIx_Info_load(&info[3], PMIX_SYSTEM_TMPDIR, folder, PMIX_STRING);
    PMIx_Info_load(&info[4], PMIX_HOSTNAME, node_name, PMIX_STRING);
    PMIx_Info_load(&info[5], PMIX_HOSTNAME_KEEP_FQDN, &(bool){true}, PMIX_BOOL);
    /* Loading it would copy the topology. */
    info[6] = (pmix_info_t){.key = PMIX_TOPOLOGY2, .value = {PMIX_TOPO, {.topo = &topology}}};

    /* With job control, the library erases the paths that clients name, and cuts them at commas. */
    if (strchr(folder, ','))
        upcalls.job_control = NULL;

    pmix_status_t status = PMIx_server_init(&upcalls, info, ARRAY_LEN(info));
    bool is_gated = gate_has_library();
    for (size_t i = 0; i + 1 < ARRAY_LEN(info); i++)
        PMIx_Value_destruct(&info[i].value);
    if (status != PMIX_SUCCESS)
        return error_set(err, "cannot start the PMIx server: %s", PMIx_Error_string(status));
    leaks_plug();
    run_on_library_thread(mark_thread, NULL);
    events_watch_heartbeats();
    return is_gated || error_set(err, "%s does not listen through the daemon", PMIx_Get_version());
}

/* The library has no call for this, but deregistering a client that never was does nothing else. */
void run_on_library_thread(pmix_op_cbfunc_t fn, void *arg)
{
    static const pmix_proc_t nobody = {SERVER_NAMESPACE "-nobody", 0};
    PMIx_server_deregister_client(&nobody, fn, arg);
}

const struct pmi_component pmi_pmix_component = {
    .base = {.name = "pmix", .interface_version = PMI_INTERFACE_VERSION},
    .start = start,
    .add_job = namespace_register,
    .add_remote_job = namespace_register_remote,
    .remove_job = namespace_deregister,
    .look_up_rank = upcalls_fetch_local_data,
    .tell_event = events_deliver,
    .resume = events_release,
    .tell_death = events_deliver_death,
    .list_fencing = fences_list_waiting,
    .spare_ended = fences_spare_ended,
};
