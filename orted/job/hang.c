#include "orted/job/hang.h"

#include <stdlib.h>
#include <string.h>
#include <uthash.h>

#include "orted/job/report.h"

#define MAX_RANGES 8
#define MAX_STACKS 20

enum activity { RUNS, SLEEPS, WAITS_FOR_IO, IS_STOPPED, IS_PLANNED, HAS_ENDED, ACTIVITIES };

static const char *const activity_names[ACTIVITIES] = {"running", "sleeping",    "waiting for I/O",
                                                       "stopped", "not started", "ended"};

struct stack_group {
    char *stack;
    struct idset ranks;
    UT_hash_handle hh;
};

static enum activity activity_of(const struct rank_reading *reading)
{
    if (reading->phase != RANK_RUNNING)
        return reading->phase == RANK_PLANNED ? IS_PLANNED : HAS_ENDED;
    switch (reading->total.state) {
    case 'R':
        return RUNS;
    case 'D':
        return WAITS_FOR_IO;
    case 'T':
    case 't':
        return IS_STOPPED;
    default:
        return SLEEPS;
    }
}

static void note_stack(struct hang *hang, const char *stack, uint32_t rank)
{
    struct stack_group *group;
    HASH_FIND_STR(hang->stacks, stack, group);
    if (!group) {
        group = xcalloc(1, sizeof *group);
        group->stack = xstrdup(stack);
        HASH_ADD_KEYPTR(hh, hang->stacks, group->stack, strlen(stack), group);
    }
    idset_add(&group->ranks, rank);
}

void hang_note(struct hang *hang, const struct rank_reading *reading)
{
    uint32_t rank = reading->total.name.rank;
    idset_add(&hang->seen, rank);
    idset_add(&hang->groups[activity_of(reading)], rank);
    if (reading->is_in_fence)
        idset_add(&hang->in_fence, rank);
    if (reading->wireup == WIREUP_NONE)
        idset_add(&hang->not_joined, rank);
    hang->has_joined |= reading->wireup == WIREUP_JOINED;
    if (reading->stack)
        note_stack(hang, reading->stack, rank);
}

void hang_clear(struct hang *hang)
{
    for (size_t i = 0; i < ACTIVITIES; i++)
        idset_clear(&hang->groups[i]);
    idset_clear(&hang->seen);
    idset_clear(&hang->in_fence);
    idset_clear(&hang->not_joined);
    struct stack_group *group = hang->stacks;
    HASH_CLEAR(hh, hang->stacks);
    for (struct stack_group *next; group; group = next) {
        next = group->hh.next;
        idset_clear(&group->ranks);
        free(group->stack);
        free(group);
    }
}

/* As in "ranks 0-3,7". The caller frees it. */
static char *name_ranks(const struct idset *ranks)
{
    struct strv ranges = {0};
    uint32_t named = 0;
    for (uint32_t first = idset_next(ranks, 0), last;
         first != IDSET_END && ranges.count < MAX_RANGES; first = idset_next(ranks, last + 1)) {
        for (last = first; idset_has(ranks, last + 1);)
            last++;
        strv_take(&ranges,
                  first == last ? xasprintf("%u", first) : xasprintf("%u-%u", first, last));
        named += last - first + 1;
    }
    char *list = strv_join(&ranges, ",");
    char *words = named < ranks->count
                      ? xasprintf("ranks %s and %u more", list, ranks->count - named)
                      : xasprintf("rank%s %s", named > 1 ? "s" : "", list);
    free(list);
    strv_clear(&ranges);
    return words;
}

static void add_group(struct error *words, const char *name, const struct idset *ranks)
{
    if (ranks->count == 0)
        return;
    char *list = name_ranks(ranks);
    error_set(words, "%s; %s: %s", words->text, name, list);
    free(list);
}

void hang_describe(const struct hang *hang, uint32_t size, struct error *words)
{
    struct idset silent = {0}, missing = {0};
    for (uint32_t rank = 0; rank < size; rank++) {
        if (!idset_has(&hang->seen, rank))
            idset_add(&silent, rank);
        else if (hang->in_fence.count > 0 && !idset_has(&hang->in_fence, rank))
            idset_add(&missing, rank);
    }
    for (size_t i = 0; i < ACTIVITIES; i++)
        add_group(words, activity_names[i], &hang->groups[i]);
    add_group(words, "on nodes that do not answer", &silent);
    add_group(words, "waiting in a fence", &hang->in_fence);
    add_group(words, "missing from it", &missing);
    if (hang->has_joined)
        add_group(words, "yet to call MPI_Init", &hang->not_joined);
    idset_clear(&silent);
    idset_clear(&missing);
}

static int compare_groups(const struct stack_group *a, const struct stack_group *b)
{
    if (a->ranks.count != b->ranks.count)
        return a->ranks.count < b->ranks.count ? -1 : 1;
    return idset_next(&a->ranks, 0) < idset_next(&b->ranks, 0) ? -1 : 1;
}

static void list_stack(const struct stack_group *group, struct strv *lines)
{
    struct strv functions = {0};
    char *ranks = name_ranks(&group->ranks);
    strv_take(lines, xasprintf("the stack of %s:", ranks));
    strv_split(&functions, group->stack, "\n");
    for (size_t i = 0; i < functions.count; i++)
        strv_take(lines, xasprintf("    %s", functions.items[i]));
    strv_clear(&functions);
    free(ranks);
}

/* The odd one out tells most, but the common case must not be cut off. */
void hang_list_stacks(struct hang *hang, struct strv *lines)
{
    unsigned count = HASH_COUNT(hang->stacks), at = 0;
    HASH_SORT(hang->stacks, compare_groups);
    for (const struct stack_group *group = hang->stacks; group; group = group->hh.next, at++) {
        if (at == MAX_STACKS / 2 && count > MAX_STACKS)
            strv_take(lines, xasprintf("%u other stacks are left out", count - MAX_STACKS));
        if (at < MAX_STACKS / 2 || at + MAX_STACKS / 2 >= count)
            list_stack(group, lines);
    }
}
