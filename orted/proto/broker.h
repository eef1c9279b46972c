/* What liborted-shm and the broker say to each other, over a Unix socket that keeps packets whole.
 * Each request gets one reply. Both ends are on one host, so the structs travel as they are.
 *
 * Waking a process takes longer than serving a request. So each end says which CPU it is on, and
 * polls briefly for the other's next word unless it would be in its way. */
#ifndef ORTED_PROTO_BROKER_H
#define ORTED_PROTO_BROKER_H

#include <stdint.h>

#include "orted/shm.h"

#define BROKER_VARIABLE "ORTED_BROKER" /* has the socket's path */
#define BROKER_VERSION 1               /* also covers the layout of a pair */

enum broker_call {
    BROKER_HELLO,  /* gives the job's bells */
    BROKER_ATTACH, /* gives a named segment */
    BROKER_PAIR,   /* gives the segment of a channel */
    BROKER_DETACH, /* from either */
};

struct broker_request {
    uint32_t version, call;
    uint64_t size;
    uint32_t handle; /* to detach */
    int32_t peer_rank, numa_node;
    uint32_t flags;
    char name[ORTED_SEGMENT_NAME_MAX + 1];
    int32_t cpu, unused;
};

/* Comes with a descriptor, unless it is an error or answers BROKER_DETACH. */
struct broker_reply {
    uint64_t size; /* to map */
    int32_t error; /* an errno value, or 0 */
    uint32_t handle;
    int32_t numa_node;
    uint32_t flags;
    uint32_t own_index, peer_index; /* of the bells; the lower has side 0 */
    uint32_t is_crowded;
    int32_t cpu;
};

#endif
