#include "plugins/event/ovni_loom.h"

#include <ctype.h>

#include "opal/util/hostrange.h"
#include "opal/util/text.h"

#define PID_LIMIT (1 << 22) /* Linux's */
#define MAX_CPUS 65536

struct ovni_loom *ovni_loom_of(struct ovni_loom **table, const char *host)
{
    char *name = xstrdup(host ? host : "unknown");
    for (char *c = name; *c; c++)
        if (*c == '/' || !isgraph((unsigned char)*c))
            *c = '_';
    struct ovni_loom *loom;
    HASH_FIND_STR(*table, name, loom);
    if (loom) {
        free(name);
        return loom;
    }
    loom = xcalloc(1, sizeof *loom);
    loom->name = name;
    HASH_ADD_STR(*table, name, loom);
    return loom;
}

void ovni_looms_destroy(struct ovni_loom *table)
{
    struct ovni_loom *loom = table;
    HASH_CLEAR(hh, table);
    for (struct ovni_loom *next; loom; loom = next) {
        next = loom->hh.next;
        idset_clear(&loom->ids);
        idset_clear(&loom->busy);
        free(loom->cpus);
        free(loom->cpu_list);
        free(loom->name);
        free(loom);
    }
}

int32_t ovni_loom_unique_id(struct ovni_loom *loom, pid_t id)
{
    if (id > 0 && id < PID_LIMIT && idset_add(&loom->ids, (uint32_t)id))
        return id;
    return PID_LIMIT + loom->alias_count++;
}

static bool add_to_set(void *set, char *number, struct error *err)
{
    (void)err;
    uint32_t cpu;
    if (text_to_number(number, 0, MAX_CPUS, &cpu))
        idset_add(set, cpu);
    return true;
}

/* In brackets, a list of CPUs is a range of host names. */
static struct idset parse_cpus(const char *list)
{
    struct idset cpus = {0};
    char *pattern = xasprintf("[%s]", list);
    hostrange_expand(pattern, MAX_CPUS, add_to_set, &cpus, NULL);
    free(pattern);
    return cpus;
}

static int32_t index_of(const struct ovni_loom *loom, uint32_t os_index)
{
    for (int32_t i = 0; i < loom->cpu_count; i++)
        if (loom->cpus[i] == os_index)
            return i;
    return OVNI_VIRTUAL_CPU;
}

static void add_cpu(struct ovni_loom *loom, uint32_t os_index, struct ovni_stream *stream)
{
    if (index_of(loom, os_index) != OVNI_VIRTUAL_CPU)
        return;
    loom->cpus = xreallocarray(loom->cpus, (size_t)loom->cpu_count + 1, sizeof *loom->cpus);
    loom->cpus[loom->cpu_count] = os_index;
    ovni_stream_declare_cpu(stream, loom->cpu_count++, os_index);
}

void ovni_loom_add_cpus(struct ovni_loom *loom, const char *list, struct ovni_stream *stream)
{
    if (list && (!loom->cpu_list || strcmp(list, loom->cpu_list) != 0)) {
        struct idset cpus = parse_cpus(list);
        IDSET_FOREACH (&cpus, cpu)
            add_cpu(loom, cpu, stream);
        idset_clear(&cpus);
        free(loom->cpu_list);
        loom->cpu_list = xstrdup(list);
    }
    if (loom->cpu_count == 0) /* ovni refuses a loom that has none */
        add_cpu(loom, 0, stream);
}

int32_t ovni_loom_take_cpu(struct ovni_loom *loom, uint32_t os_index)
{
    int32_t index = index_of(loom, os_index);
    bool is_free = index != OVNI_VIRTUAL_CPU && idset_add(&loom->busy, (uint32_t)index);
    return is_free ? index : OVNI_VIRTUAL_CPU;
}

int32_t ovni_loom_take_any_cpu(struct ovni_loom *loom, const char *list)
{
    struct idset cpus = parse_cpus(list);
    int32_t index = OVNI_VIRTUAL_CPU;
    IDSET_FOREACH (&cpus, cpu)
        if (index == OVNI_VIRTUAL_CPU)
            index = ovni_loom_take_cpu(loom, cpu);
    idset_clear(&cpus);
    return index;
}

void ovni_loom_release_cpu(struct ovni_loom *loom, int32_t index)
{
    if (index != OVNI_VIRTUAL_CPU)
        idset_remove(&loom->busy, (uint32_t)index);
}
