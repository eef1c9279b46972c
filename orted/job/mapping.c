/* Gets ready what placing needs before the hosts are known. */
#include <stdlib.h>
#include <string.h>

#include "orted/job/place.h"

bool mapping_init(struct mapping *mapping, struct job_spec *spec, mapper_finder_fn *find,
                  struct error *err)
{
    *mapping = (struct mapping){spec, spec->app_count, policies_parse(spec, err),
                                xcalloc(spec->app_count, sizeof(struct rmaps_component *)),
                                xcalloc(spec->app_count, sizeof *mapping->lists)};
    for (size_t i = 0; mapping->policies && i < mapping->count; i++) {
        const struct policy *policy = &mapping->policies[i];
        const struct rmaps_component *mapper = mapping->mappers[i] = find(policy->mapper, err);
        if (!mapper || (mapper->list && !mapper->list(policy->file, &mapping->lists[i], err)))
            return false;
    }
    return mapping->policies != NULL;
}

void mapping_clear(struct mapping *mapping)
{
    for (size_t i = 0; i < mapping->count; i++) {
        strv_clear(&mapping->lists[i].hosts);
        strv_clear(&mapping->lists[i].cpus);
    }
    policies_free(mapping->policies, mapping->count);
    free(mapping->mappers);
    free(mapping->lists);
    *mapping = (struct mapping){0};
}

bool mapping_is_demanding(const struct mapping *mapping)
{
    for (size_t i = 0; i < mapping->count; i++) {
        const struct strv *cpus = &mapping->lists[i].cpus;
        if (!policy_is_plain(&mapping->policies[i]))
            return true;
        for (size_t rank = 0; rank < cpus->count; rank++)
            if (*cpus->items[rank])
                return true;
    }
    return false;
}

bool place_needs_topologies(const struct mapping *mapping, const struct hostlist *hosts)
{
    for (size_t i = 0; i < hosts->count; i++)
        if (!hosts->hosts[i].slots && mapping->spec->dialect != DIALECT_HYDRA)
            return true;
    for (size_t i = 0; i < mapping->count; i++) {
        const char *own_hosts = mapping->spec->apps[i].wishes.hosts;
        if (own_hosts && strchr(own_hosts, '*'))
            return true;
    }
    return mapping_is_demanding(mapping);
}
