/* Open MPI's rank files: lines such as "rank 0=node1 slot=1:0-2", in any order. */
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "opal/util/hostlist.h"
#include "opal/util/text.h"
#include "opal/util/textfile.h"
#include "orted/rmaps.h"

#define MAX_RANK 9999999

static bool is_word(const struct strv *words, size_t index, const char *word)
{
    return index < words->count && strcasecmp(words->items[index], word) == 0;
}

static bool is_host_name(const char *name, struct error *err)
{
    struct hostlist scratch = {0};
    bool ok = hostlist_add(&scratch, &(struct host){.name = (char *)name}, err);
    hostlist_clear(&scratch);
    return ok;
}

static bool add_rank(struct rmaps_list *list, const struct strv *words, struct error *err)
{
    uint32_t rank;
    bool has_cpus = words->count > 4 && (is_word(words, 3, "slot") || is_word(words, 3, "slots"));
    if (!is_word(words, 0, "rank") || (words->count != 3 && !has_cpus) ||
        !text_to_number(words->items[1], 0, MAX_RANK, &rank))
        return error_set(err, "expected a line such as \"rank 0=host slot=0-1\"");
    const char *host = words->items[2];
    if (*host != '+' && !is_host_name(host, err))
        return false;
    while (list->hosts.count <= rank) {
        strv_take(&list->hosts, NULL);
        strv_take(&list->cpus, NULL);
    }
    if (list->hosts.items[rank])
        return error_set(err, "rank %u has a line already", rank);
    list->hosts.items[rank] = xstrdup(host);
    list->cpus.items[rank] =
        has_cpus ? strv_join(&(struct strv){words->items + 4, words->count - 4}, " ") : xstrdup("");
    return true;
}

static bool add_line(void *arg, char *line, struct error *err)
{
    struct strv words = {0};
    strv_split(&words, line, " \t=");
    bool ok = text_starts_with(line, "//") || add_rank(arg, &words, err);
    strv_clear(&words);
    return ok;
}

static bool list_ranks(const char *file, struct rmaps_list *list, struct error *err)
{
    if (!file)
        return error_set(err, "--map-by rankfile needs :file=FILE");
    if (!textfile_read(file, add_line, list, err))
        return false;
    for (size_t rank = 0; rank < list->hosts.count; rank++)
        if (!list->hosts.items[rank])
            return error_set(err, "%s has no line for rank %zu", file, rank);
    return true;
}

const struct rmaps_component rmaps_rankfile_component = {
    .base = {.name = "rankfile", .interface_version = RMAPS_INTERFACE_VERSION},
    .list = list_ranks,
};
