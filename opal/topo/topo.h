/* The hardware of this node, through hwloc, found only when it is first needed. */
#ifndef OPAL_TOPO_TOPO_H
#define OPAL_TOPO_TOPO_H

#include <hwloc.h>
#include <stdint.h>

#include "opal/util/error.h"

/* The CPUs that this process may use. It needs no topology. */
uint32_t topo_allowed_cpus(void);

/* This node, cut down to the CPUs that this process may use, without I/O devices.
 * It lasts as long as the process. */
hwloc_topology_t topo_local(struct error *err);

/* This node with its I/O devices, for programs that would each discover it. It too lasts. */
hwloc_topology_t topo_whole(struct error *err);

uint32_t topo_cores(hwloc_topology_t topology);

/* Equal for nodes of one kind, though their names and free memory differ. */
uint64_t topo_signature(hwloc_topology_t topology);

/* The caller frees the text, and destroys the topology. */
char *topo_to_xml(hwloc_topology_t topology);
hwloc_topology_t topo_from_xml(const char *xml, struct error *err);

#endif
