/* The built-in data types, each with the C type that holds it. All zero is valid for each. */
#ifndef OPAL_DSS_TYPES_H
#define OPAL_DSS_TYPES_H

#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

typedef uint16_t dss_type;

/* The numbers are part of the wire format. */
enum {
    DSS_BYTE = 1,        /* uint8_t */
    DSS_BOOL,            /* bool */
    DSS_STRING,          /* char *, which may be NULL */
    DSS_SIZE,            /* size_t */
    DSS_PID,             /* pid_t */
    DSS_INT,             /* int */
    DSS_INT8,            /* int8_t */
    DSS_INT16,           /* int16_t */
    DSS_INT32,           /* int32_t */
    DSS_INT64,           /* int64_t */
    DSS_UINT,            /* unsigned */
    DSS_UINT8,           /* uint8_t */
    DSS_UINT16,          /* uint16_t */
    DSS_UINT32,          /* uint32_t */
    DSS_UINT64,          /* uint64_t */
    DSS_FLOAT,           /* float */
    DSS_DOUBLE,          /* double */
    DSS_TIMEVAL,         /* struct timeval */
    DSS_TIME,            /* time_t */
    DSS_BYTES,           /* struct dss_bytes */
    DSS_DATA_TYPE,       /* dss_type */
    DSS_BUFFER,          /* struct dss_buffer, whole, whatever its cursor */
    DSS_PROC_NAME,       /* struct dss_proc_name */
    DSS_JOB_ID,          /* uint32_t */
    DSS_RANK,            /* uint32_t */
    DSS_STATUS,          /* int32_t */
    DSS_PROC_STATE,      /* uint8_t */
    DSS_PROC_INFO,       /* struct dss_proc_info */
    DSS_VALUE,           /* struct dss_value */
    DSS_KEYED_VALUE,     /* struct dss_keyed_value */
    DSS_PERSISTENCE,     /* uint8_t */
    DSS_SCOPE,           /* uint8_t */
    DSS_RANGE,           /* uint8_t */
    DSS_INFO_DIRECTIVES, /* uint32_t, a set of flags */
    DSS_ENV_DIRECTIVE,   /* struct dss_env_directive */
    DSS_PROC_STATS,      /* struct dss_proc_stats, in stats.h */
    DSS_NODE_STATS,      /* struct dss_node_stats, in stats.h */

    /* Types from here on are added with dss_register. */
    DSS_FIRST_REGISTERED = 128,

    /* hwloc_topology_t; opal/topo registers it, so that only its users need hwloc. */
    DSS_TOPOLOGY = DSS_FIRST_REGISTERED,

    DSS_FIRST_PLUGIN_TYPE = 256,
    DSS_LAST_PLUGIN_TYPE = 0x7ffe,
};

/* `data` is NULL in an unpacked or copied value of size 0. */
struct dss_bytes {
    uint8_t *data;
    size_t size;
};

struct dss_proc_name {
    uint32_t job;
    uint32_t rank;
};

struct dss_proc_info {
    struct dss_proc_name name;
    char *host;
    char *executable;
    pid_t pid;
    int32_t exit_status;
    uint8_t state;
};

/* One value of any type, which travels with it even in a compact buffer. */
struct dss_value {
    dss_type type; /* 0: no value */
    void *data;    /* points to the type's C type */
};

struct dss_keyed_value {
    char *key;
    struct dss_value value;
};

/* A change to an environment variable. */
struct dss_env_directive {
    char *name;
    char *value;
    char separator; /* what joins `value` to the variable's old value */
};

#endif
