/* A program's wishes for its placement, parsed, and with the dialect's defaults filled in. */
#ifndef ORTED_JOB_POLICY_H
#define ORTED_JOB_POLICY_H

#include "opal/topo/level.h"
#include "orted/job/spec.h"

enum binding {
    BIND_SHARE,  /* the ranks of an object divide its CPUs among them */
    BIND_OBJECT, /* to the object of `bind_level` that holds the rank's core */
    BIND_UNITS,  /* to `units_per_rank` cores, or hardware threads, of its own */
    BIND_NONE,
};

enum order {
    ORDER_MAPPED, /* node by node, in the order in which they were mapped */
    ORDER_NODE,   /* one from each node in turn */
    ORDER_FILL,   /* node by node, and object by object */
    ORDER_CYCLE,  /* node by node, one from each object of `order_level` in turn */
    ORDER_SPAN,   /* one from each such object of each node in turn */
};

enum cpu_kind { KIND_ANY, KIND_PERFORMANCE, KIND_EFFICIENCY };

struct policy {
    const struct app *app;

    /* Among the nodes. */
    const char *mapper; /* an rmaps component */
    char *file;
    uint32_t per_node, per_object;
    bool by_node, spans, wraps, no_local, oversubscribes, never_oversubscribes;

    /* On a node. */
    enum level map_level;
    bool is_map_level_implied; /* by --bind-to */
    enum binding binding;
    enum level bind_level;
    uint32_t units_per_rank;
    bool counts_hwthreads;
    bool may_overload, may_stay_unbound;
    char *cpu_set;
    bool is_ordered; /* ranks take its cores in the order of the list */
    enum cpu_kind cpu_kind;
    uint32_t threads; /* OMP_NUM_THREADS */
    uint32_t gpus_per_rank;
    bool hides_gpus;

    enum order order;
    enum level order_level;
};

/* Returns one policy for each program, or NULL. They borrow from the spec. */
struct policy *policies_parse(const struct job_spec *spec, struct error *err);
void policies_free(struct policy *policies, size_t count);

/* Whether it asks nothing of a node's hardware, and so cannot fail there. */
bool policy_is_plain(const struct policy *policy);

/* Whether ranks that find no free core are an error. */
bool policy_needs_free_cpus(const struct policy *policy);

/* Whether GPUs are chosen before the CPUs, which they are unless the user mapped by an object. */
bool policy_follows_gpus(const struct policy *policy);

/* "cores" or "hardware threads" */
const char *policy_units(const struct policy *policy);

#endif
