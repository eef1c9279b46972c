#include "orted/odls/node.h"

#include <stdlib.h>

#include "opal/proc/cgroup.h"
#include "opal/proc/mark.h"
#include "opal/topo/topo.h"
#include "opal/util/files.h"

static bool is_oversubscribed(const struct job *job, const struct policy *policies)
{
    uint32_t ranks = job->plan.nodes_share_host ? job->size : job->local_count;
    if (ranks <= 1 || ranks > topo_allowed_cpus())
        return ranks > 1;
    hwloc_topology_t topology = policies->counts_hwthreads ? NULL : topo_local(NULL);
    return topology && ranks > topo_cores(topology);
}

/* Mostly the answer is known without the topology: a lone rank keeps the node, and a crowd is
 * not bound. */
static bool needs_seats(const struct job *job, const struct policy *policies, bool *needs_devices)
{
    bool divides = job->local_count > 1 && !job->plan.nodes_share_host &&
                   (job->plan.topology || job->local_count <= topo_allowed_cpus());
    bool needs = job->plan.cpu_lists.count > 0 || job->plan.busy_cpus.count > 0;
    *needs_devices = false;
    for (size_t i = 0; i < job->plan.spec.app_count; i++) {
        needs |= !policy_is_plain(&policies[i]) || (divides && policies[i].binding == BIND_SHARE);
        *needs_devices |= policies[i].gpus_per_rank > 0;
    }
    return needs && job->local_count > 0;
}

/* An assumed topology may have CPUs that this node has not. */
static void keep_real_bindings(struct node_facts *node, hwloc_topology_t topology)
{
    hwloc_bitmap_t real = topo_affinity();
    bool is_real = hwloc_topology_is_thissystem(topology);
    for (uint32_t i = 0; i < node->seating.count; i++) {
        struct seat *seat = &node->seating.seats[i];
        if (seat->cpus && !hwloc_bitmap_isincluded(seat->cpus, real)) {
            hwloc_bitmap_free(seat->cpus);
            seat->cpus = NULL;
        }
        hwloc_obj_t memory =
            seat->cpus && is_real ? topo_only_memory_near(topology, seat->cpus) : NULL;
        node->memory_nodes[i] = memory ? (int)memory->os_index : -1;
    }
    hwloc_bitmap_free(real);
}

static bool bind_here(struct node_facts *node, const struct job *job, const struct policy *policies,
                      hwloc_topology_t topology, struct error *err)
{
    const struct job_plan *plan = &job->plan;
    struct holding busy = {.cpus = must_have(hwloc_bitmap_alloc())};
    struct bind_request request = {.spec = &plan->spec,
                                   .policies = policies,
                                   .cpu_lists = &plan->cpu_lists,
                                   .topology = topology,
                                   .ranks = job->local,
                                   .count = job->local_count,
                                   .shares_host = plan->nodes_share_host,
                                   .cpus_per_slot =
                                       job->hosts[plan->map.daemons[job->node]].cpus_per_slot};
    if (plan->busy_cpus.count) {
        hwloc_bitmap_list_sscanf(busy.cpus, plan->busy_cpus.items[job->node]);
        strv_split(&busy.gpus, plan->busy_gpus.items[job->node], ",");
        request.busy = &busy;
    }
    bool ok = bind_node(&request, &node->seating, err) || error_set(err, "it %s", err->text);
    node->is_oversubscribed |= request.busy && node->seating.is_crowded;
    hwloc_bitmap_free(busy.cpus);
    strv_clear(&busy.gpus);
    return ok;
}

static bool seat_ranks(struct node_facts *node, const struct job *job,
                       const struct policy *policies, struct error *err)
{
    const struct job_plan *plan = &job->plan;
    bool needs_devices;
    if (!needs_seats(job, policies, &needs_devices))
        return true;
    hwloc_topology_t topology = plan->topology  ? topo_from_xml(plan->topology, err)
                                : needs_devices ? topo_local_with_devices(err)
                                                : topo_local(err);
    if (!topology)
        return false;
    bool ok = bind_here(node, job, policies, topology, err);
    node->memory_nodes = xcalloc(job->local_count, sizeof *node->memory_nodes);
    keep_real_bindings(node, topology);
    if (plan->topology)
        hwloc_topology_destroy(topology);
    return ok;
}

bool node_facts_init(struct node_facts *node, const struct job *job, const char *daemon_folder,
                     struct error *err)
{
    *node = (struct node_facts){.folder = xasprintf("%s/%u", daemon_folder, job->plan.id),
                                .first_mark = mark_reserve(job->local_count)};
    struct policy *policies = policies_parse(&job->plan.spec, err);
    if (!policies)
        return false;
    /* A child shares the CPUs with its parent. */
    node->is_oversubscribed = job->plan.spec.parent || is_oversubscribed(job, policies);
    bool ok = seat_ranks(node, job, policies, err);
    policies_free(policies, job->plan.spec.app_count);
    return ok;
}

const struct seat *node_seat(const struct node_facts *node, uint32_t local_index)
{
    static const struct seat unbound;
    return local_index < node->seating.count ? &node->seating.seats[local_index] : &unbound;
}

void node_facts_clear(struct node_facts *node)
{
    strv_clear(&node->server_env);
    seating_clear(&node->seating);
    free(node->memory_nodes);
    free(node->topology_file);
    free(node->folder);
    if (node->cgroup)
        cgroup_remove(node->cgroup);
    free(node->cgroup);
}

const char *node_topology_file(struct node_facts *node, bool has_fabric)
{
    if (node->topology_file)
        return node->topology_file;
    char *path = path_join(node->folder, "topology.xml");
    hwloc_topology_t topology = topo_for_ranks(has_fabric);
    if (topology && folder_make(node->folder, 0700) &&
        hwloc_topology_export_xml(topology, path, 0) == 0)
        node->topology_file = path;
    else
        free(path);
    return node->topology_file;
}
