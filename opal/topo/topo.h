/* The hardware of this node, through hwloc, found only when it is first needed. */
#ifndef OPAL_TOPO_TOPO_H
#define OPAL_TOPO_TOPO_H

#include <hwloc.h>
#include <stdint.h>

#include "opal/util/error.h"

/* The CPUs that this process may use. It needs no topology. */
uint32_t topo_allowed_cpus(void);

/* The same as a set, which the caller frees. */
hwloc_bitmap_t topo_affinity(void);

/* This node, cut down to the CPUs that this process may use, without I/O devices.
 * It lasts as long as the process. */
hwloc_topology_t topo_local(struct error *err);

/* The same with them, which takes several times as long. */
hwloc_topology_t topo_local_with_devices(struct error *err);

/* This node, for programs that would each discover it. Only a fabric's drivers need the I/O
 * devices, which take long to find. It too lasts. */
hwloc_topology_t topo_for_ranks(bool has_fabric);

uint32_t topo_cores(hwloc_topology_t topology);

/* The NUMA node that is nearest to all of the CPUs; NULL if they are near several. */
hwloc_obj_t topo_only_memory_near(hwloc_topology_t topology, hwloc_const_bitmap_t cpus);

/* Equal for nodes of one kind, though their names and free memory differ. */
uint64_t topo_signature(hwloc_topology_t topology);

/* The caller frees the text, and destroys the topology. */
char *topo_to_xml(hwloc_topology_t topology);
hwloc_topology_t topo_from_xml(const char *xml, struct error *err);

/* From an XML file, or else from a synthetic description such as "package:2 core:8 pu:2". */
hwloc_topology_t topo_from_description(const char *text, struct error *err);

#endif
