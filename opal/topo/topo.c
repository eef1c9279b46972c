#include "opal/topo/topo.h"

#include <ctype.h>
#include <linux/capability.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <zlib.h>

#define MAX_CPUS 8192

hwloc_bitmap_t topo_affinity(void)
{
    unsigned long words[MAX_CPUS / (8 * sizeof(long))] = {0};
    sched_getaffinity(0, sizeof words, (cpu_set_t *)words);
    hwloc_bitmap_t cpus = must_have(hwloc_bitmap_alloc());
    hwloc_bitmap_from_ulongs(cpus, ARRAY_LEN(words), words);
    return cpus;
}

uint32_t topo_allowed_cpus(void)
{
    hwloc_bitmap_t cpus = topo_affinity();
    int count = hwloc_bitmap_weight(cpus);
    hwloc_bitmap_free(cpus);
    return (uint32_t)count;
}

/* hwloc's plugins and its x86 back end cost five times the rest, and add nothing that we use.
 * It offers no call that keeps plugins from loading. */
static hwloc_topology_t create(void)
{
    hwloc_topology_t topology = NULL;
    setenv("HWLOC_PLUGINS_PATH", "", 0);
    hwloc_topology_init(&topology);
    hwloc_topology_set_components(must_have(topology), HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST,
                                  "x86");
    return topology;
}

static hwloc_topology_t load(hwloc_topology_t topology, struct error *err)
{
    if (hwloc_topology_load(topology) == 0)
        return topology;
    error_errno(err, "hwloc cannot load the topology");
    hwloc_topology_destroy(topology);
    return NULL;
}

static void restrict_to_allowed_cpus(hwloc_topology_t topology)
{
    hwloc_bitmap_t allowed = must_have(hwloc_bitmap_alloc());
    if (hwloc_get_cpubind(topology, allowed, HWLOC_CPUBIND_THREAD) == 0 &&
        !hwloc_bitmap_isincluded(hwloc_topology_get_topology_cpuset(topology), allowed))
        hwloc_topology_restrict(topology, allowed, HWLOC_RESTRICT_FLAG_ADAPT_IO);
    hwloc_bitmap_free(allowed);
}

hwloc_topology_t topo_local(struct error *err)
{
    static hwloc_topology_t local;
    if (!local && (local = load(create(), err)))
        restrict_to_allowed_cpus(local);
    return local;
}

uint32_t topo_cores(hwloc_topology_t topology)
{
    int depth = hwloc_get_type_or_below_depth(topology, HWLOC_OBJ_CORE);
    return hwloc_get_nbobjs_by_depth(topology, depth);
}

hwloc_obj_t topo_only_memory_near(hwloc_topology_t topology, hwloc_const_bitmap_t cpus)
{
    hwloc_obj_t found = NULL;
    for (hwloc_obj_t each = NULL;
         (each = hwloc_get_next_obj_by_type(topology, HWLOC_OBJ_NUMANODE, each));) {
        if (!hwloc_bitmap_intersects(each->cpuset, cpus))
            continue;
        if (found)
            return NULL;
        found = each;
    }
    return found;
}

/* Two independent checksums, side by side. */
static uint64_t sign_bytes(uint64_t signature, const void *data, size_t size)
{
    return (uint64_t)crc32_z(signature >> 32, data, size) << 32 |
           adler32_z(signature & UINT32_MAX, data, size);
}

static uint64_t sign_object(uint64_t signature, const struct hwloc_obj *object)
{
    const unsigned shape[] = {object->type, object->os_index, object->arity, object->memory_arity};
    signature = sign_bytes(signature, shape, sizeof shape);
    for (unsigned i = 0; i < object->arity; i++)
        signature = sign_object(signature, object->children[i]);
    if (object->type == HWLOC_OBJ_PCI_DEVICE) {
        const unsigned short what[] = {object->attr->pcidev.vendor_id,
                                       object->attr->pcidev.class_id};
        signature = sign_bytes(signature, what, sizeof what);
    }
    for (hwloc_obj_t device = object->io_first_child; device; device = device->next_sibling)
        if (device->type != HWLOC_OBJ_OS_DEVICE)
            signature = sign_object(signature, device);
    return signature;
}

uint64_t topo_signature(hwloc_topology_t topology)
{
    return sign_object(1, hwloc_get_root_obj(topology));
}

char *topo_to_xml(hwloc_topology_t topology)
{
    char *buffer = NULL;
    int size;
    hwloc_topology_export_xmlbuffer(topology, &buffer, &size, 0);
    char *xml = xstrdup(must_have(buffer));
    hwloc_free_xmlbuffer(topology, buffer);
    return xml;
}

static hwloc_topology_t create_with_devices(void)
{
    hwloc_topology_t topology = create();
    hwloc_topology_set_io_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_ALL);
    return topology;
}

/* hwloc would build whatever it is asked for, however long that takes. */
static bool is_too_large(const char *synthetic)
{
    double cpus = 1;
    int depth = 0;
    for (const char *c = synthetic; *c; c++) {
        depth += (strchr("([", *c) != NULL) - (strchr(")]", *c) != NULL);
        if (depth == 0 && isdigit((unsigned char)*c) && (c == synthetic || strchr(": ", c[-1])))
            cpus *= strtod(c, NULL);
    }
    return cpus > MAX_CPUS;
}

hwloc_topology_t topo_from_description(const char *text, struct error *err)
{
    hwloc_topology_t topology = create_with_devices();
    bool is_file = access(text, F_OK) == 0;
    if (!is_file && is_too_large(text))
        error_set(err, "the topology \"%s\" passes the limit of %d CPUs", text, MAX_CPUS);
    else if (!is_file && hwloc_topology_set_synthetic(topology, text) < 0)
        error_set(err, "\"%s\" is neither a file nor a topology such as \"package:2 core:8 pu:2\"",
                  text);
    else if ((is_file && hwloc_topology_set_xml(topology, text) < 0) ||
             hwloc_topology_load(topology) < 0)
        error_set(err, "hwloc cannot read a topology from %s", text);
    else
        return topology;
    hwloc_topology_destroy(topology);
    return NULL;
}

hwloc_topology_t topo_from_xml(const char *xml, struct error *err)
{
    hwloc_topology_t topology = create_with_devices();
    if (hwloc_topology_set_xmlbuffer(topology, xml, (int)strlen(xml) + 1) == 0)
        return load(topology, err);
    error_set(err, "the topology is not valid XML");
    hwloc_topology_destroy(topology);
    return NULL;
}

/* To a thread with CAP_SYS_ADMIN the kernel gives four times as much of each PCI device's
 * registers. On a virtual machine that takes 2 ms a device, and sysfs has the same facts. */
static hwloc_topology_t load_without_privilege(hwloc_topology_t topology, struct error *err)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct held[_LINUX_CAPABILITY_U32S_3] = {0};
    if (syscall(SYS_capget, &header, held) < 0)
        return load(topology, err);
    struct __user_cap_data_struct lowered[] = {held[0], held[1]};
    lowered[0].effective &= ~(1U << CAP_SYS_ADMIN);
    syscall(SYS_capset, &header, lowered);
    topology = load(topology, err);
    syscall(SYS_capset, &header, held);
    return topology;
}

hwloc_topology_t topo_for_ranks(bool has_fabric)
{
    static hwloc_topology_t whole;
    if (!has_fabric)
        return topo_local(NULL);
    if (!whole) {
        whole = create_with_devices();
        hwloc_topology_set_icache_types_filter(whole, HWLOC_TYPE_FILTER_KEEP_ALL);
        whole = load_without_privilege(whole, NULL);
    }
    return whole;
}

hwloc_topology_t topo_local_with_devices(struct error *err)
{
    static hwloc_topology_t local;
    if (!local && (local = load_without_privilege(create_with_devices(), err)))
        restrict_to_allowed_cpus(local);
    return local;
}
