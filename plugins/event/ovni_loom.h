/* A node of the trace. It keeps ovni's rules that no id comes twice, and that a CPU runs one thread
 * at a time. */
#ifndef PLUGINS_EVENT_OVNI_LOOM_H
#define PLUGINS_EVENT_OVNI_LOOM_H

#include <sys/types.h>
#include <uthash.h>

#include "opal/util/idset.h"
#include "plugins/event/ovni_stream.h"

struct ovni_loom {
    char *name;
    struct idset ids;
    int32_t alias_count;
    char *cpu_list; /* that was declared last */
    uint32_t *cpus; /* the OS's index for each of ovni's */
    int32_t cpu_count;
    struct idset busy; /* by ovni's index */
    UT_hash_handle hh;
};

/* Adds it to the table if need be. */
struct ovni_loom *ovni_loom_of(struct ovni_loom **table, const char *host);
void ovni_looms_destroy(struct ovni_loom *table);

/* That pid or tid; or, if it is 0 or was used before, a number above any real one. */
int32_t ovni_loom_unique_id(struct ovni_loom *loom, pid_t id);

/* Declares in `stream` the CPUs of the list that are new. NULL stands for an unknown list. */
void ovni_loom_add_cpus(struct ovni_loom *loom, const char *list, struct ovni_stream *stream);

/* Both return ovni's index of a CPU that was free, or else OVNI_VIRTUAL_CPU. */
int32_t ovni_loom_take_cpu(struct ovni_loom *loom, uint32_t os_index);
int32_t ovni_loom_take_any_cpu(struct ovni_loom *loom, const char *list);
void ovni_loom_release_cpu(struct ovni_loom *loom, int32_t index);

#endif
