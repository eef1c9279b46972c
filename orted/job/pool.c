#include "orted/job/pool.h"

#include <stdlib.h>
#include <string.h>

#include "opal/topo/kinds.h"
#include "opal/util/text.h"

static int unit_depth(hwloc_topology_t topology, const struct policy *policy)
{
    return hwloc_get_type_or_below_depth(topology,
                                         policy->counts_hwthreads ? HWLOC_OBJ_PU : HWLOC_OBJ_CORE);
}

struct scope {
    hwloc_topology_t topology;
    hwloc_const_bitmap_t within;
    int depth;
    const char *objects;
};

static bool add_range(const struct scope *scope, char *range, hwloc_bitmap_t cpus,
                      struct error *err)
{
    uint32_t count =
        hwloc_get_nbobjs_inside_cpuset_by_depth(scope->topology, scope->within, scope->depth);
    uint32_t first = 0;
    uint32_t last = count - 1;
    if (strcmp(range, "*") != 0) {
        const char *start = text_trim(strsep(&range, "-"));
        if (!text_to_number(start, 0, UINT32_MAX, &first) ||
            !text_to_number(range ? text_trim(range) : start, first, UINT32_MAX, &last))
            return error_set(err, "expected numbers and ranges, as in 0-3,8");
    }
    if (last >= count || count == 0)
        return error_set(err, "it names number %u, but there are only %u %s, counted from 0", last,
                         count, scope->objects);
    for (uint32_t i = first; i <= last; i++) {
        hwloc_obj_t object =
            hwloc_get_obj_inside_cpuset_by_depth(scope->topology, scope->within, scope->depth, i);
        hwloc_bitmap_or(cpus, cpus, object->cpuset);
    }
    return true;
}

/* A letter may say what the numbers are, as in "S1:C0-2". */
static bool add_list(const struct scope *scope, char *list, hwloc_bitmap_t cpus, struct error *err)
{
    list += strspn(list, " ");
    list += *list && strchr("SsCc", *list);
    bool ok = true;
    for (char *range; ok && (range = strsep(&list, ","));)
        ok = add_range(scope, text_trim(range), cpus, err);
    return ok;
}

/* After a package, numbers are cores even where hardware threads are counted, as in Open MPI. */
static bool add_part(struct scope units, char *part, hwloc_bitmap_t cpus, struct error *err)
{
    struct scope packages = {units.topology, units.within,
                             hwloc_get_type_or_above_depth(units.topology, HWLOC_OBJ_PACKAGE),
                             "packages"};
    bool is_package = *part == 'S' || *part == 's';
    char *head = strsep(&part, ":");
    if (!part)
        return add_list(is_package ? &packages : &units, head, cpus, err);

    units.depth = hwloc_get_type_or_below_depth(units.topology, HWLOC_OBJ_CORE);
    units.objects = "cores";
    hwloc_bitmap_t chosen = must_have(hwloc_bitmap_alloc());
    bool ok = add_list(&packages, head, chosen, err);
    for (hwloc_obj_t each = NULL; ok && (each = hwloc_get_next_obj_inside_cpuset_by_depth(
                                             units.topology, chosen, packages.depth, each));) {
        char *list = xstrdup(part);
        units.within = each->cpuset;
        ok = add_list(&units, list, cpus, err);
        free(list);
    }
    hwloc_bitmap_free(chosen);
    return ok;
}

bool cpus_parse(hwloc_topology_t topology, const struct policy *policy, const char *text,
                hwloc_bitmap_t cpus, struct error *err)
{
    struct scope units = {topology, hwloc_topology_get_topology_cpuset(topology),
                          unit_depth(topology, policy), policy_units(policy)};
    char *copy = xstrdup(text);
    bool ok = true;
    for (char *rest = copy, *part; ok && (part = strsep(&rest, ";"));)
        ok = add_part(units, text_trim(part), cpus, err);
    free(copy);
    return ok;
}

/* Adds the units within `cpus` that the pool lacks. */
static void add_units(struct pool *pool, int depth, hwloc_const_bitmap_t cpus)
{
    for (hwloc_obj_t unit = NULL;
         (unit = hwloc_get_next_obj_inside_cpuset_by_depth(pool->topology, cpus, depth, unit));) {
        if (hwloc_bitmap_intersects(pool->cpus, unit->cpuset))
            continue;
        pool->units[pool->count++] = unit;
        hwloc_bitmap_or(pool->cpus, pool->cpus, unit->cpuset);
    }
}

/* A NULL `list` is all of them. */
static bool add_listed_units(struct pool *pool, const struct policy *policy, const char *list,
                             struct error *err)
{
    int depth = unit_depth(pool->topology, policy);
    hwloc_bitmap_t strong = must_have(hwloc_bitmap_alloc());
    hwloc_bitmap_t weak = kinds_efficiency_cpus(pool->topology);
    if (!list)
        hwloc_bitmap_fill(strong);
    bool ok = !list || cpus_parse(pool->topology, policy, list, strong, err) ||
              error_set(err, "cannot use --cpu-set %s: %s", policy->cpu_set, err->text);
    hwloc_bitmap_and(weak, weak, strong);
    hwloc_bitmap_andnot(strong, strong, weak);
    if (policy->cpu_kind != KIND_EFFICIENCY)
        add_units(pool, depth, strong);
    pool->strong_count = pool->count;
    if (policy->cpu_kind != KIND_PERFORMANCE)
        add_units(pool, depth, weak);
    hwloc_bitmap_free(strong);
    hwloc_bitmap_free(weak);
    return ok;
}

/* Where a list names packages, its commas do not separate lists. */
static bool add_units_in_order(struct pool *pool, const struct policy *policy, struct error *err)
{
    char *copy = xstrdup(policy->cpu_set);
    const char *separators = strpbrk(copy, ":Ss") ? ";" : ",;";
    bool ok = true;
    for (char *rest = copy, *list; ok && (list = strsep(&rest, separators));)
        ok = add_listed_units(pool, policy, list, err);
    free(copy);
    return ok;
}

bool pool_init(struct pool *pool, hwloc_topology_t topology, const struct policy *policy,
               struct error *err)
{
    size_t most = hwloc_get_nbobjs_by_depth(topology, unit_depth(topology, policy));
    *pool = (struct pool){.topology = topology,
                          .units = xcalloc(most, sizeof(hwloc_obj_t)),
                          .cpus = must_have(hwloc_bitmap_alloc())};
    bool ok = policy->cpu_set && policy->is_ordered
                  ? add_units_in_order(pool, policy, err)
                  : add_listed_units(pool, policy, policy->cpu_set, err);
    return ok && (pool->count > 0 || error_set(err, "has no core of that --cpu-kind"));
}

void pool_clear(struct pool *pool)
{
    free(pool->units);
    hwloc_bitmap_free(pool->cpus);
    *pool = (struct pool){0};
}

bool objects_init(struct objects *objects, const struct pool *pool, enum level level,
                  struct error *err)
{
    *objects = (struct objects){xcalloc(pool->count, sizeof(hwloc_obj_t)), 0,
                                xcalloc(pool->count, sizeof(size_t))};
    for (size_t unit = 0; unit < pool->count; unit++) {
        hwloc_obj_t inner = pool->units[unit];
        hwloc_obj_t object =
            level == LEVEL_HWTHREAD ? inner : level_object_of(pool->topology, inner, level);
        if (!object)
            return error_set(err, "has no %s", level_name(level));
        size_t after = object == inner ? 0 : objects->count;
        while (after > 0 && objects->each[after - 1] != object)
            after--;
        if (after == 0) {
            objects->each[objects->count++] = object;
            after = objects->count;
        }
        objects->of_unit[unit] = after - 1;
    }
    return true;
}

uint32_t objects_count_seats(const struct objects *objects, const struct pool *pool, uint32_t need,
                             hwloc_const_bitmap_t used)
{
    uint32_t *units = xcalloc(objects->count, sizeof *units);
    uint32_t seats = 0;
    for (size_t i = 0; i < pool->count; i++)
        if (!used || !hwloc_bitmap_intersects(used, pool->units[i]->cpuset))
            seats += ++units[objects->of_unit[i]] % need == 0;
    free(units);
    return seats;
}

void objects_clear(struct objects *objects)
{
    free(objects->each);
    free(objects->of_unit);
    *objects = (struct objects){0};
}
