#include "orted/job/limits.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "opal/util/hostlist.h"
#include "opal/util/hostrange.h"
#include "opal/util/size.h"
#include "opal/util/strv.h"
#include "opal/util/text.h"

#define MAX_FACTOR 1e6

static const struct {
    const char *name;
    bool is_time;
} resources[RESOURCES] = {
    [RESOURCE_CPUT] = {"cput", true},  [RESOURCE_PCPUT] = {"pcput", true},
    [RESOURCE_MEM] = {"mem", false},   [RESOURCE_PMEM] = {"pmem", false},
    [RESOURCE_VMEM] = {"vmem", false}, [RESOURCE_PVMEM] = {"pvmem", false},
    [RESOURCE_FILE] = {"file", false}, [RESOURCE_WALLTIME] = {"walltime", true},
};

/* clang-format off */
#define LIMIT(resource) DSS_FIELD(struct limits, of[resource], DSS_DOUBLE)
const struct dss_record limits_record = DSS_RECORD(struct limits,
    DSS_FIELD(struct limits, given, DSS_BYTE),
    LIMIT(RESOURCE_CPUT), LIMIT(RESOURCE_PCPUT), LIMIT(RESOURCE_MEM), LIMIT(RESOURCE_PMEM),
    LIMIT(RESOURCE_VMEM), LIMIT(RESOURCE_PVMEM), LIMIT(RESOURCE_FILE), LIMIT(RESOURCE_WALLTIME));
/* clang-format on */

const char *resource_name(enum resource resource)
{
    return resources[resource].name;
}

bool resource_is_time(enum resource resource)
{
    return resources[resource].is_time;
}

static bool parse_value(enum resource resource, const char *text, double *value, struct error *err)
{
    const char *name = resource_name(resource);
    uint64_t size;
    if (resource_is_time(resource))
        return (text_to_seconds(text, value) && *value > 0) ||
               error_set(
                   err,
                   "%s=%s is not a time such as 90, 1:30:00 or 10m, above 0 and up to 31 years",
                   name, text);
    if (!size_parse(text, &size))
        return error_set(err, "%s=%s is not a size such as 512mb, 2gb or 64kw, below 8192pb", name,
                         text);
    *value = (double)size;
    return size > 0 || resource == RESOURCE_FILE ||
           error_set(err, "nothing can run with %s=%s", name, text);
}

static bool parse_one(struct limits *limits, char *text, struct error *err)
{
    const char *name = text_trim(strsep(&text, "="));
    for (enum resource resource = 0; resource < RESOURCES; resource++) {
        if (strcasecmp(name, resource_name(resource)) != 0)
            continue;
        limits->given |= (uint8_t)(1 << resource);
        return text ? parse_value(resource, text_trim(text), &limits->of[resource], err)
                    : error_set(err, "%s needs =VALUE", name);
    }
    return error_set(
        err, "there is no limit \"%s\"; use cput, pcput, mem, pmem, vmem, pvmem, file or walltime",
        name);
}

bool limits_parse(struct limits *limits, const char *text, struct error *err)
{
    struct strv items = {0};
    strv_split(&items, text, ",");
    bool ok = items.count > 0 || error_set(err, "expected NAME=VALUE");
    for (size_t i = 0; i < items.count && ok; i++)
        ok = parse_one(limits, items.items[i], err);
    strv_clear(&items);
    return ok;
}

struct search {
    const char *host;
    bool is_found;
};

static bool compare_name(void *arg, char *name, struct error *err)
{
    struct search *search = arg;
    search->is_found |= search->host && strcasecmp(name, search->host) == 0;
    return true;
}

/* "[hosts:]factor" */
static bool apply_factor(char *item, const char *host, double *factor)
{
    char *colon = strrchr(item, ':'), *end;
    const char *number = colon ? colon + 1 : item;
    double value = strtod(number, &end);
    struct search search = {host, !colon};
    if (*end || number[strspn(number, "0123456789. ")] ||
        !(value >= 1 / MAX_FACTOR && value <= MAX_FACTOR))
        return false;
    if (colon) {
        *colon = '\0';
        if (!hostrange_expand(text_trim(item), HOSTLIST_MAX_HOSTS, compare_name, &search,
                              &(struct error){""}))
            return false;
    }
    if (search.is_found)
        *factor = value;
    return true;
}

bool limits_find_factor(const char *list, const char *host, double *factor)
{
    char *copy = xstrdup(list);
    bool ok = true;
    *factor = 1;
    for (char *item = copy, *next; item && ok; item = next) {
        next = hostrange_cut_entry(item);
        ok = apply_factor(item, host, factor);
    }
    free(copy);
    return ok;
}
