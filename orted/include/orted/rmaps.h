/* The `rmaps` framework: which rank goes where?
 *
 * A component has one of two functions. It either says how many ranks of a program each node gets,
 * and the core numbers and binds them; or it lists every rank's place. */
#ifndef ORTED_RMAPS_H
#define ORTED_RMAPS_H

#include <stdint.h>

#include "opal/mca/component.h"

#define RMAPS_INTERFACE_VERSION 1

struct rmaps_node {
    uint32_t slots;   /* the ranks that it takes gladly; with ppr:N, N for each object */
    uint32_t limit;   /* and at the most */
    uint32_t objects; /* of the kind that ranks are mapped by */
    uint32_t ranks;   /* the answer */
};

struct rmaps_request {
    struct rmaps_node *nodes;
    size_t node_count;
    uint32_t ranks;
    bool by_node; /* one rank to each node in turn */
    bool spans;   /* one rank to each object of each node in turn */
    bool wraps;   /* when the slots are full, fill them all again */
};

/* By rank. */
struct rmaps_list {
    struct strv hosts; /* a name, or "+nK" for the job's host number K */
    struct strv cpus;  /* as in "0-3" or "1:0,2"; empty for the usual binding */
};

struct rmaps_component {
    struct component base;

    /* May place fewer ranks than were asked for, which the core then explains. */
    void (*share_out)(const struct rmaps_request *request);

    /* `file` is NULL if the user named none. */
    bool (*list)(const char *file, struct rmaps_list *list, struct error *err);
};

#endif
