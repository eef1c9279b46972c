/* The cores, or hardware threads, that one policy may use on one kind of node.
 * Errors go on from the name of the host. */
#ifndef ORTED_JOB_POOL_H
#define ORTED_JOB_POOL_H

#include "orted/job/policy.h"

struct pool {
    hwloc_topology_t topology;
    hwloc_obj_t *units; /* the performance cores first, unless the user gave an order */
    size_t count;
    size_t strong_count;
    hwloc_bitmap_t cpus;
};

/* The pool must be cleared, even after a failure. */
bool pool_init(struct pool *pool, hwloc_topology_t topology, const struct policy *policy,
               struct error *err);
void pool_clear(struct pool *pool);

/* The objects of one level that hold units of a pool, in the order of their first units. */
struct objects {
    hwloc_obj_t *each;
    size_t count;
    size_t *of_unit;
};

/* Likewise. */
bool objects_init(struct objects *objects, const struct pool *pool, enum level level,
                  struct error *err);
void objects_clear(struct objects *objects);

/* How many ranks find `need` units within one object. Those in `used`, if given, are taken. */
uint32_t objects_count_seats(const struct objects *objects, const struct pool *pool, uint32_t need,
                             hwloc_const_bitmap_t used);

/* Adds the CPUs of a list of logical numbers: "0-3,8", "*", or "1:0-2" for cores of package 1,
 * with ';' between such lists. */
bool cpus_parse(hwloc_topology_t topology, const struct policy *policy, const char *text,
                hwloc_bitmap_t cpus, struct error *err);

#endif
