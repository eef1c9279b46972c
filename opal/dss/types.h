/* The built-in data types, each with the C type that holds it. */
#ifndef OPAL_DSS_TYPES_H
#define OPAL_DSS_TYPES_H

#include <stddef.h>
#include <stdint.h>

typedef uint16_t dss_type;

enum {
    DSS_BYTE = 1, /* uint8_t */
    DSS_BOOL,     /* bool */
    DSS_STRING,   /* char *, which may be NULL */
    DSS_INT32,    /* int32_t */
    DSS_UINT16,   /* uint16_t */
    DSS_UINT32,   /* uint32_t */
    DSS_UINT64,   /* uint64_t */
    DSS_DOUBLE,   /* double */
    DSS_PID,      /* pid_t */
    DSS_BYTES,    /* struct dss_bytes */
    DSS_JOB_ID,   /* uint32_t */
    DSS_RANK,     /* uint32_t */
    DSS_STATUS,   /* int32_t */
    DSS_TOPOLOGY, /* hwloc_topology_t; opal/topo registers it, so that only its users need hwloc */
};

struct dss_bytes {
    uint8_t *data;
    size_t size;
};

#endif
