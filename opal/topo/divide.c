#include "opal/topo/divide.h"

#include <stdbool.h>
#include <stdlib.h>
#include <sys/param.h>

#include "opal/util/alloc.h"

/* The child of `top` that holds the unit. */
static hwloc_obj_t branch_of(hwloc_obj_t top, hwloc_obj_t unit)
{
    while (unit->parent != top)
        unit = unit->parent;
    return unit;
}

static size_t run_length(hwloc_obj_t top, const hwloc_obj_t *units, size_t count)
{
    hwloc_obj_t branch = branch_of(top, units[0]);
    size_t length = 1;
    while (length < count && branch_of(top, units[length]) == branch)
        length++;
    return length;
}

static void fill(size_t *owners, size_t count, size_t owner)
{
    for (size_t i = 0; i < count; i++)
        owners[i] = owner;
}

/* Gives each branch below the units' common ancestor its proportion of the shares. One whose
 * proportion is none joins its neighbour's share. */
static void split(const hwloc_obj_t *units, size_t *owners, size_t count, size_t first_share,
                  size_t shares)
{
    if (shares == 1) {
        fill(owners, count, first_share);
        return;
    }
    hwloc_obj_t top = hwloc_get_common_ancestor_obj(NULL, units[0], units[count - 1]);
    size_t branches = 0;
    for (size_t done = 0; done < count; branches++)
        done += run_length(top, units + done, count - done);
    size_t rounding = shares >= branches ? count / 2 : 0;
    for (size_t done = 0, given = 0; done < count;) {
        size_t length = run_length(top, units + done, count - done);
        size_t due = ((done + length) * shares + rounding) / count;
        if (due > given)
            split(units + done, owners + done, length, first_share + given, due - given);
        else
            fill(owners + done, length, first_share + MIN(given, shares - 1));
        given = due;
        done += length;
    }
}

/* Threads get a core each where there are enough, and else a hardware thread each. */
static bool has_room(const hwloc_obj_t *units, const size_t *owners, size_t count, size_t shares,
                     size_t threads)
{
    size_t room = 0;
    for (size_t i = 0; i < count; i++) {
        room += shares * threads <= count ? 1 : (size_t)hwloc_bitmap_weight(units[i]->cpuset);
        if (i + 1 < count && owners[i + 1] == owners[i])
            continue;
        if (room < threads)
            return false;
        room = 0;
    }
    return true;
}

static size_t count_cpus(const hwloc_obj_t *units, size_t count)
{
    size_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += (size_t)hwloc_bitmap_weight(units[i]->cpuset);
    return total;
}

static void divide_cpus(const hwloc_obj_t *units, size_t count, hwloc_bitmap_t *shares,
                        size_t share_count)
{
    size_t total = count_cpus(units, count);
    size_t done = 0;
    for (size_t i = 0; i < count; i++)
        for (int cpu = -1; (cpu = hwloc_bitmap_next(units[i]->cpuset, cpu)) >= 0; done++)
            hwloc_bitmap_set(shares[done * share_count / total], (unsigned)cpu);
}

void divide_evenly(const hwloc_obj_t *units, size_t unit_count, hwloc_bitmap_t *shares,
                   size_t share_count, size_t threads)
{
    size_t *owners = xcalloc(unit_count, sizeof *owners);
    split(units, owners, unit_count, 0, share_count);
    bool can_do_better = share_count * threads <= count_cpus(units, unit_count) &&
                         !has_room(units, owners, unit_count, share_count, threads);
    if (can_do_better && share_count * threads > unit_count) {
        divide_cpus(units, unit_count, shares, share_count);
    } else {
        for (size_t i = 0; i < unit_count; i++) {
            hwloc_bitmap_t share = shares[can_do_better ? i * share_count / unit_count : owners[i]];
            hwloc_bitmap_or(share, share, units[i]->cpuset);
        }
    }
    free(owners);
}
