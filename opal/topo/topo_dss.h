/* DSS_TOPOLOGY: an hwloc_topology_t, which may be NULL, in a typed buffer. It is there for
 * plugins; the daemons send plain XML.
 *
 * It travels as XML, with its I/O objects, kinds of CPU and allowed sets. A checksum keeps damaged
 * text from hwloc's parser, which is not safe on it. That is no defence against a forger: unpack
 * topologies only from peers that are trusted. */
#ifndef OPAL_TOPO_TOPO_DSS_H
#define OPAL_TOPO_TOPO_DSS_H

/* Call before any use of the type, or of a record that holds it. A second call does nothing. */
void topo_register_dss_type(void);

#endif
