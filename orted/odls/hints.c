#include "orted/odls/hints.h"

#include <stdlib.h>
#include <string.h>

#include "opal/topo/devices.h"
#include "opal/util/env.h"
#include "opal/util/text.h"
#include "orted/job/settings.h"
#include "orted/odls/choices.h"
#include "orted/odls/session.h"

/* Without their device, these components still spend up to a second looking for it. */
static const struct {
    const char *framework;
    const char *components;
} fabric_only[] = {
    {"mtl", "psm,psm2,ofi"},
    {"btl", "ofi,openib,uct,usnic"},
};

/* The value, if the pair is of that name. */
static const char *value_of(const char *pair, const char *name)
{
    return text_starts_with(pair, name) && pair[strlen(name)] == '=' ? pair + strlen(name) + 1
                                                                     : NULL;
}

static bool is_chosen(const struct choices *choices, const char *name)
{
    return env_get(&choices->variables, name) || env_get(&choices->files, name);
}

/* Whether a parameter has `part` in its name, or is `framework` and includes `component`. */
static bool mentions(const struct strv *pairs, const char *part, const char *framework,
                     const char *component)
{
    for (size_t i = 0; i < pairs->count; i++) {
        const char *pair = pairs->items[i];
        const char *list = value_of(pair, framework);
        if (memmem(pair, strcspn(pair, "="), part, strlen(part)) ||
            (list && *list != '^' && strstr(list, component)))
            return true;
    }
    return false;
}

static bool asks_for(const struct choices *choices, const char *part, const char *framework,
                     const char *component)
{
    return mentions(&choices->variables, part, framework, component) ||
           mentions(&choices->files, part, framework, component);
}

static bool excludes_only(const char *value, const struct strv *allowed)
{
    struct strv names = {0};
    strv_split(&names, value, "^,");
    bool only = *value == '^';
    for (size_t i = 0; i < names.count; i++)
        only = only && strv_contains(allowed, names.items[i]);
    strv_clear(&names);
    return only;
}

/* Whether our list would leave out all that the files do, and nothing that they ask for. */
static bool covers_files(const struct choices *choices, const char *framework, const char *list)
{
    struct strv ours = {0};
    strv_split(&ours, list, ",");
    bool covers = true;
    for (size_t i = 0; i < choices->files.count; i++) {
        const char *value = value_of(choices->files.items[i], framework);
        covers = covers && (!value || excludes_only(value, &ours));
    }
    strv_clear(&ours);
    return covers;
}

static void leave_out_fabrics(struct strv *hints, const struct choices *choices)
{
    /* OFI and PSM can be made to run on TCP or shared memory, by someone who asks for that. */
    if (asks_for(choices, "_ofi_", "pml", "cm") || asks_for(choices, "_psm", "pml", "cm"))
        return;
    for (size_t i = 0; i < ARRAY_LEN(fabric_only); i++)
        if (covers_files(choices, fabric_only[i].framework, fabric_only[i].components))
            strv_take(hints, xasprintf("OMPI_MCA_%s=^%s", fabric_only[i].framework,
                                       fabric_only[i].components));
}

/* UCX watches the process's memory for the sake of devices that pin it. Patching the C library
 * for that takes 0.4 s, in every program that is merely linked with UCX. */
static void leave_out_memory_hooks(struct strv *hints, const struct choices *choices)
{
    if (!asks_for(choices, "UCX_MEM_", "pml", "ucx") && !asks_for(choices, "_ucx_", "osc", "ucx"))
        env_set(hints, "UCX_MEM_EVENTS", "no");
}

static void choose_interface(struct job_plan *plan, const struct choices *choices, bool is_alone)
{
    const char *iface = setting_text("iface");
    bool is_open = !iface && !is_chosen(choices, "btl_tcp_if_include") &&
                   !is_chosen(choices, "btl_tcp_if_exclude");
    /* Open MPI reaches other jobs only by TCP, and of itself never over loopback. The host may have
     * no other interface, and version 5 finds no route to one that also has IPv6. */
    bool stays_home = is_open && is_alone && !plan->nodes_share_host && setting_flag("mpi_hints");
    if (stays_home || (is_open && plan->nodes_share_host))
        iface = "lo";
    if (!iface)
        return;
    /* Open MPI 5's usual test finds no route over loopback. */
    if (strcmp(iface, "lo") == 0 && !is_chosen(choices, "reachable"))
        env_set(&plan->hints, "OMPI_MCA_reachable", "^netlink");
    if (!env_get(&choices->variables, "btl_tcp_if_exclude"))
        env_set(&plan->hints, "OMPI_MCA_btl_tcp_if_include", "%s", iface);
    if (stays_home)
        return;
    env_set(&plan->hints, "FI_TCP_IFACE", "%.*s", (int)strcspn(iface, ","), iface);
    /* For UCX this would also rule out the fabric. */
    if (!plan->has_fabric && (setting_text("iface") || !is_chosen(choices, "UCX_NET_DEVICES")))
        env_set(&plan->hints, "UCX_NET_DEVICES", "%s", iface);
}

/* An outer job of this runtime has set these too, but to a folder that only its node has. */
static void keep_segments_private(struct job_plan *plan, const struct choices *choices)
{
    static const char *const names[][2] = {
        {"btl_vader_backing_directory", "btl_sm_backing_directory"},
        {"osc_sm_backing_directory", "osc_sm_backing_directory"},
        {"osc_rdma_backing_directory", "osc_rdma_backing_directory"},
    };
    for (size_t i = 0; i < ARRAY_LEN(names); i++) {
        const char *inherited = env_get(&choices->variables, names[i][0]);
        if ((inherited && strstr(inherited, "/" SESSION_NAME_PREFIX)) ||
            (!is_chosen(choices, names[i][0]) && !is_chosen(choices, names[i][1])))
            strv_take(&plan->folder_variables, xasprintf("OMPI_MCA_%s", names[i][0]));
    }
}

void hints_decide(struct job_plan *plan, uint32_t devices, bool is_alone)
{
    bool has_fabric = devices & DEVICE_FABRIC;
    struct choices choices;
    choices_collect(&plan->spec, &choices);
    if (!has_fabric && setting_flag("mpi_hints"))
        leave_out_fabrics(&plan->hints, &choices);
    if (!devices && setting_flag("mpi_hints"))
        leave_out_memory_hooks(&plan->hints, &choices);
    /* Only the libraries' own hwloc plugins describe accelerators in full. */
    plan->shares_topology = !(devices & DEVICE_ACCELERATOR) && setting_flag("mpi_hints");
    plan->has_fabric = has_fabric;
    choose_interface(plan, &choices, is_alone);
    keep_segments_private(plan, &choices);
    /* The barrier of Open MPI's han component reports success although a rank has died. */
    if (plan->spec.tolerates_faults && !is_chosen(&choices, "coll_han_priority"))
        env_set(&plan->hints, "OMPI_MCA_coll_han_priority", "0");
    plan->yield_is_chosen = is_chosen(&choices, "mpi_yield_when_idle");
    choices_clear(&choices);
}
