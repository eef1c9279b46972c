#include "opal/topo/topo_dss.h"

#include <hwloc.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "opal/dss/registry.h"
#include "opal/topo/topo.h"

static char *to_xml(hwloc_topology_t topology)
{
    return topology ? topo_to_xml(topology) : NULL;
}

/* The sender has already chosen what to keep, so nothing is filtered out again. */
static bool load_xml(hwloc_topology_t topology, const char *xml)
{
    size_t size = strlen(xml) + 1;
    return size <= INT_MAX && hwloc_topology_set_xmlbuffer(topology, xml, (int)size) == 0 &&
           hwloc_topology_set_all_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_ALL) == 0 &&
           hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED |
                                                  HWLOC_TOPOLOGY_FLAG_IMPORT_SUPPORT) == 0 &&
           hwloc_topology_load(topology) == 0;
}

static bool from_xml(hwloc_topology_t *topology, const char *xml, struct error *err)
{
    if (hwloc_topology_init(topology) != 0)
        return error_errno(err, "cannot create a topology");
    return load_xml(*topology, xml) || error_set(err, "hwloc cannot read the topology's XML");
}

/* 32-bit FNV-1a. */
static uint32_t checksum(const char *text)
{
    uint32_t hash = 2166136261U;
    for (; text && *text; text++)
        hash = (hash ^ (unsigned char)*text) * 16777619U;
    return hash;
}

static void pack_topology(struct dss_buffer *buffer, const struct dss_type_info *type,
                          const void *value)
{
    char *xml = to_xml(*(const hwloc_topology_t *)value);
    dss_pack(buffer, DSS_UINT32, &(uint32_t){checksum(xml)});
    dss_pack(buffer, DSS_STRING, &xml);
    free(xml);
}

static bool unpack_topology(struct dss_buffer *buffer, const struct dss_type_info *type,
                            void *value, struct error *err)
{
    uint32_t expected;
    char *xml;
    if (!dss_unpack(buffer, DSS_UINT32, &expected, err) ||
        !dss_unpack(buffer, DSS_STRING, &xml, err))
        return false;
    bool ok = checksum(xml) == expected ? !xml || from_xml(value, xml, err)
                                        : error_set(err, "a topology does not match its checksum");
    free(xml);
    return ok;
}

static int compare_topologies(const struct dss_type_info *type, const void *a, const void *b)
{
    char *x = to_xml(*(const hwloc_topology_t *)a);
    char *y = to_xml(*(const hwloc_topology_t *)b);
    int order = dss_compare(DSS_STRING, &x, &y);
    free(x);
    free(y);
    return order;
}

static void print_topology(FILE *out, const struct dss_type_info *type, const void *value)
{
    hwloc_topology_t topology = *(const hwloc_topology_t *)value;
    if (!topology) {
        fputs("null", out);
        return;
    }
    fprintf(out, "<%d packages, %d NUMA nodes, %d cores, %d hardware threads, %d allowed>",
            hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_PACKAGE),
            hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_NUMANODE),
            hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_CORE),
            hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_PU),
            hwloc_bitmap_weight(hwloc_topology_get_allowed_cpuset(topology)));
}

static void copy_topology(const struct dss_type_info *type, void *to, const void *from)
{
    hwloc_topology_t source = *(const hwloc_topology_t *)from, copy;
    if (source)
        *(hwloc_topology_t *)to = must_have(hwloc_topology_dup(&copy, source) == 0 ? copy : NULL);
}

static void free_topology(const struct dss_type_info *type, void *value)
{
    hwloc_topology_t topology = *(hwloc_topology_t *)value;
    if (topology)
        hwloc_topology_destroy(topology);
}

static const struct dss_methods methods = {
    pack_topology,  unpack_topology, compare_topologies,
    print_topology, copy_topology,   free_topology,
};

static const struct dss_type_info topology_type = {
    DSS_TOPOLOGY, "topology", sizeof(hwloc_topology_t), &methods, NULL,
};

void topo_register_dss_type(void)
{
    /* The only possible refusal is that of a second call. */
    dss_register(&topology_type, NULL);
}
