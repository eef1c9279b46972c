/* Tells libpmix what its clients may ask about a job. Every client receives all of it, so ranks
 * on other nodes get only what the two maps imply. The types are exactly Open MPI's. */
#include <stdlib.h>
#include <unistd.h>

#include "opal/topo/topo.h"
#include "opal/util/files.h"
#include "orted/pmi/pmix/internals.h"

static void add_text(void *list, const char *key, const char *text)
{
    PMIx_Info_list_add(list, key, text, PMIX_STRING);
}

static void add_number(void *list, const char *key, uint32_t number)
{
    PMIx_Info_list_add(list, key, &number, PMIX_UINT32);
}

static void add_rank(void *list, const char *key, pmix_rank_t rank)
{
    PMIx_Info_list_add(list, key, &rank, PMIX_PROC_RANK);
}

static void add_flag(void *list, const char *key)
{
    PMIx_Info_list_add(list, key, &(bool){true}, PMIX_BOOL);
}

/* Releases `inner`. */
static void add_list(void *list, const char *key, void *inner)
{
    pmix_data_array_t array = {0};
    PMIx_Info_list_convert(inner, &array);
    PMIx_Info_list_add(list, key, &array, PMIX_DATA_ARRAY);
    PMIx_Data_array_destruct(&array);
    PMIx_Info_list_release(inner);
}

/* "raw:" is the form of a map that every version reads, whatever the names look like. */
static void add_map(void *list, const char *key, const struct strv *items, const char *separator)
{
    char *joined = strv_join(items, separator);
    char *raw = xasprintf("raw:%s", joined);
    add_text(list, key, raw);
    free(raw);
    free(joined);
}

static void add_maps(void *list, const struct job *job)
{
    size_t node_count = job->plan.map.node_count;
    struct strv *ranks_by_node = xcalloc(node_count, sizeof *ranks_by_node);
    for (uint32_t rank = 0; rank < job->size; rank++)
        strv_take(&ranks_by_node[job->node_of[rank]], xasprintf("%u", rank));
    struct strv names = {0};
    struct strv ranks = {0};
    for (uint32_t node = 0; node < node_count; node++) {
        strv_add(&names, job_node_name(job, node));
        strv_take(&ranks, strv_join(&ranks_by_node[node], ","));
        strv_clear(&ranks_by_node[node]);
    }
    add_map(list, PMIX_NODE_MAP, &names, ",");
    add_map(list, PMIX_PROC_MAP, &ranks, ";");
    strv_clear(&names);
    strv_clear(&ranks);
    free(ranks_by_node);
}

static void add_apps(void *list, const struct job_spec *spec)
{
    uint32_t first = 0;
    for (uint32_t i = 0; i < spec->app_count; first += spec->apps[i++].count) {
        void *app = PMIx_Info_list_start();
        char *command = strv_join(&spec->apps[i].argv, " ");
        add_number(app, PMIX_APPNUM, i);
        add_number(app, PMIX_APP_SIZE, spec->apps[i].count);
        add_rank(app, PMIX_APPLDR, first);
        add_text(app, PMIX_APP_ARGV, command);
        add_text(app, PMIX_WDIR, spec->apps[i].folder);
        if (spec->apps[i].pset)
            add_text(app, PMIX_PSET_NAME, spec->apps[i].pset);
        add_list(list, PMIX_APP_INFO_ARRAY, app);
        free(command);
    }
}

/* Open MPI takes a rank for bound exactly when it has these. */
static void add_binding(void *list, hwloc_bitmap_t cpus)
{
    char *text = NULL;
    char *locality = NULL;
    if (hwloc_bitmap_list_asprintf(&text, cpus) > 0)
        add_text(list, PMIX_CPUSET, text);
    if (PMIx_server_generate_locality_string(&(pmix_cpuset_t){"hwloc", cpus}, &locality) ==
            PMIX_SUCCESS &&
        locality)
        add_text(list, PMIX_LOCALITY_STRING, locality);
    free(locality);
    free(text);
}

static void add_local_rank(void *list, const struct services *services, uint32_t index,
                           const char *folder)
{
    const struct job *job = services->job;
    hwloc_bitmap_t cpus = node_seat(&services->node, index)->cpus;
    uint32_t rank = job->local[index];
    void *data = PMIx_Info_list_start();
    add_rank(data, PMIX_RANK, rank);
    add_number(data, PMIX_APPNUM, job_app_of(job, rank));
    add_number(data, PMIX_NODEID, job->node);
    PMIx_Info_list_add(data, PMIX_LOCAL_RANK, &(uint16_t){(uint16_t)index}, PMIX_UINT16);
    PMIx_Info_list_add(data, PMIX_NODE_RANK, &(uint16_t){(uint16_t)index}, PMIX_UINT16);
    add_text(data, PMIX_PROCDIR, folder);
    if (cpus)
        add_binding(data, cpus);
    add_list(list, PMIX_PROC_DATA, data);
}

/* A client of OpenPMIx 4 looks for a rank's set at the rank, and one of 5 at the rank's program. */
static void add_set_members(void *list, const struct job_spec *spec)
{
    uint32_t first = 0;
    for (uint32_t app = 0; app < spec->app_count; first += spec->apps[app++].count) {
        for (uint32_t i = 0; spec->apps[app].pset && i < spec->apps[app].count; i++) {
            void *data = PMIx_Info_list_start();
            add_rank(data, PMIX_RANK, first + i);
            add_number(data, PMIX_APPNUM, app);
            add_text(data, PMIX_PSET_NAME, spec->apps[app].pset);
            add_list(list, PMIX_PROC_DATA, data);
        }
    }
}

/* Without it, each client of OpenPMIx 5 discovers the node. */
static void add_topology(void *list, const struct job_plan *plan)
{
    hwloc_topology_t topology = topo_for_ranks(plan->has_fabric);
    if (!topology)
        return;
    char *xml = topo_to_xml(topology);
    add_text(list, PMIX_HWLOC_XML_V2, xml);
    free(xml);
}

/* Open MPI 4.1 has libpmix erase this folder when its first rank finalizes, so it holds nothing of
 * the daemon's, nor any rank's shared memory. */
static bool add_scratch_folder(void *list, const struct node_facts *node, struct error *err)
{
    char *folder = xasprintf("%s/scratch", node->folder);
    bool ok = folder_make(folder, 0700) || error_errno(err, "cannot create %s", folder);
    add_text(list, PMIX_NSDIR, folder);
    free(folder);
    return ok;
}

/* Jobs of one PMIx session would overwrite each other's folder and universe size. */
static void add_outline(void *list, const struct job *job)
{
    const struct job_spec *spec = &job->plan.spec;
    add_number(list, PMIX_SESSION_ID, job->plan.id);
    add_text(list, PMIX_JOBID, job->plan.name);
    add_number(list, PMIX_JOB_SIZE, job->size);
    add_number(list, PMIX_MAX_PROCS, job->size);
    add_number(list, PMIX_UNIV_SIZE, job->plan.universe_size);
    add_number(list, PMIX_JOB_NUM_APPS, (uint32_t)spec->app_count);
    add_maps(list, job);
    if (!spec->parent)
        return;
    pmix_proc_t parent;
    PMIX_LOAD_PROCID(&parent, spec->parent, spec->parent_rank);
    PMIx_Info_list_add(list, PMIX_PARENT_ID, &parent, PMIX_PROC);
    add_flag(list, PMIX_SPAWNED);
}

static bool describe_job(void *list, const struct services *services, struct error *err)
{
    const struct job *job = services->job;
    add_outline(list, job);
    add_text(list, PMIX_TMPDIR, services->node.folder);
    add_flag(list, PMIX_TDIR_RMCLEAN);
    if (job->plan.spec.stops_in_init)
        add_rank(list, PMIX_DEBUG_STOP_IN_INIT, PMIX_RANK_WILDCARD);
    add_apps(list, &job->plan.spec);
    add_set_members(list, &job->plan.spec);
    if (job->plan.shares_topology)
        add_topology(list, &job->plan);
    /* Open MPI 5 yields if this is there at all, whatever the user chose. */
    if (services->node.is_oversubscribed && !job->plan.yield_is_chosen)
        add_flag(list, PMIX_NODE_OVERSUBSCRIBED);

    bool ok = add_scratch_folder(list, &services->node, err);
    for (uint32_t i = 0; i < job->local_count && ok; i++) {
        char *folder = xasprintf("%s/%u", services->node.folder, job->local[i]);
        ok = folder_make(folder, 0700) || error_errno(err, "cannot create %s", folder);
        add_local_rank(list, services, i, folder);
        free(folder);
    }
    return ok;
}

static void on_registered(pmix_status_t status, void *arg)
{
    PMIx_Data_array_destruct(arg);
    free(arg);
}

static void on_clients_registered(pmix_status_t status, void *name)
{
    internals_pin_ranks(name);
    free(name);
}

/* Releases the list. */
static void register_job(const struct job *job, void *list)
{
    pmix_data_array_t *info = xcalloc(1, sizeof *info);
    PMIx_Info_list_convert(list, info);
    PMIx_Info_list_release(list);

    pmix_proc_t client;
    PMIX_LOAD_PROCID(&client, job->plan.name, 0);
    PMIx_server_register_nspace(client.nspace, (int)job->local_count, info->array, info->size,
                                on_registered, info);
    for (uint32_t i = 0; i < job->local_count; i++) {
        client.rank = job->local[i];
        PMIx_server_register_client(&client, geteuid(), getegid(), NULL, ignore_result, NULL);
    }
    run_on_library_thread(on_clients_registered, xstrdup(job->plan.name));
}

bool namespace_register(const struct services *services, struct error *err)
{
    void *list = PMIx_Info_list_start();
    bool ok = describe_job(list, services, err);
    register_job(services->job, list);
    return ok;
}

void namespace_register_remote(const struct job *job)
{
    void *list = PMIx_Info_list_start();
    add_outline(list, job);
    register_job(job, list);
}

static void on_deregistering(pmix_status_t status, void *name)
{
    internals_unpin_ranks(name);
    free(name);
}

static void on_deregistered(pmix_status_t status, void *name)
{
    internals_forget_job(name);
    free(name);
}

void namespace_deregister(const char *name)
{
    pmix_proc_t job;
    PMIX_LOAD_PROCID(&job, name, 0);
    run_on_library_thread(on_deregistering, xstrdup(name));
    PMIx_server_deregister_nspace(job.nspace, on_deregistered, xstrdup(name));
}
