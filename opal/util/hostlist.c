#include "opal/util/hostlist.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <uthash.h>

#include "opal/util/hostrange.h"
#include "opal/util/text.h"

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"

struct hostlist_key {
    UT_hash_handle hh;
    size_t position;
    char name[]; /* in lower case */
};

static bool check_word(const char *what, const char *word, struct error *err)
{
    char shown[80];
    if (!*word)
        return error_set(err, "the %s is missing", what);
    if (strlen(word) > HOSTLIST_MAX_NAME)
        return error_set(err, "the %s '%s...' is longer than %d characters", what,
                         text_printable(shown, sizeof shown, word), HOSTLIST_MAX_NAME);
    if (*word == '-' || *word == '.' || word[strspn(word, NAME_CHARACTERS)])
        return error_set(err,
                         "'%s' is not a %s: it may hold only letters, digits, '.', '_' and '-', "
                         "and may not start with '.' or '-'",
                         text_printable(shown, sizeof shown, word), what);
    return true;
}

static bool check_ipv6(const char *name, struct error *err)
{
    char shown[80];
    struct in6_addr parsed;
    const char *zone = strchrnul(name, '%');
    char *address = xstrndup(name, (size_t)(zone - name));
    bool valid = inet_pton(AF_INET6, address, &parsed) == 1 && strlen(name) <= HOSTLIST_MAX_NAME;
    free(address);
    if (!valid)
        return error_set(err, "'%s' is neither NAME:SLOTS nor an IPv6 address",
                         text_printable(shown, sizeof shown, name));
    return !*zone || check_word("zone name", zone + 1, err);
}

static bool check_names(const struct host *host, struct error *err)
{
    if (host->user && !check_word("user name", host->user, err))
        return false;
    return strchr(host->name, ':') ? check_ipv6(host->name, err)
                                   : check_word("host name", host->name, err);
}

static bool check_slots(const struct host *host, struct error *err)
{
    if (host->slots > HOSTLIST_MAX_SLOTS)
        return error_set(err, "%s has more than the limit of %d slots", host->name,
                         HOSTLIST_MAX_SLOTS);
    if (host->max_slots && host->slots > host->max_slots)
        return error_set(err, "%s is given %u slots, but has max_slots=%u", host->name, host->slots,
                         host->max_slots);
    return true;
}

static void copy_in_lower_case(char *out, const char *name)
{
    while ((*out++ = (char)tolower((unsigned char)*name++)))
        continue;
}

struct host *hostlist_find(const struct hostlist *list, const char *name)
{
    char lower[HOSTLIST_MAX_NAME + 1] = "";
    struct hostlist_key *key;
    if (strlen(name) > HOSTLIST_MAX_NAME)
        return NULL;
    copy_in_lower_case(lower, name);
    HASH_FIND_STR(list->index, lower, key);
    return key ? &list->hosts[key->position] : NULL;
}

static bool append(struct hostlist *list, const struct host *host, struct error *err)
{
    if (list->count == HOSTLIST_MAX_HOSTS)
        return error_set(err, "there are more than the limit of %d hosts", HOSTLIST_MAX_HOSTS);
    if (list->count == list->capacity) {
        list->capacity = list->capacity ? 2 * list->capacity : 8;
        list->hosts = xreallocarray(list->hosts, list->capacity, sizeof *list->hosts);
    }
    struct hostlist_key *key = xcalloc(1, sizeof *key + strlen(host->name) + 1);
    copy_in_lower_case(key->name, host->name);
    key->position = list->count;
    HASH_ADD_STR(list->index, name, key);

    struct host *added = &list->hosts[list->count++];
    *added = *host;
    added->name = xstrdup(host->name);
    added->user = xstrdup(host->user);
    return true;
}

static bool merge_setting(const struct host *host, const char *what, uint32_t *value, uint32_t more,
                          struct error *err)
{
    if (*value && more && *value != more)
        return error_set(err, "%s is given both %s=%u and %s=%u", host->name, what, *value, what,
                         more);
    if (more)
        *value = more;
    return true;
}

static bool merge(struct host *host, const struct host *more, struct error *err)
{
    if (host->user && more->user && strcmp(host->user, more->user) != 0)
        return error_set(err, "%s is given two users, %s and %s", host->name, host->user,
                         more->user);
    struct host merged = *host;
    uint32_t port = host->port;
    merged.slots = (host->slots ? host->slots : 1) + (more->slots ? more->slots : 1);
    if (!merge_setting(host, "port", &port, more->port, err) ||
        !merge_setting(host, "max_slots", &merged.max_slots, more->max_slots, err) ||
        !merge_setting(host, "cpus_per_slot", &merged.cpus_per_slot, more->cpus_per_slot, err) ||
        !check_slots(&merged, err))
        return false;
    merged.port = (uint16_t)port;
    if (!merged.user)
        merged.user = xstrdup(more->user);
    *host = merged;
    return true;
}

bool hostlist_add(struct hostlist *list, const struct host *host, struct error *err)
{
    if (!check_names(host, err) || !check_slots(host, err))
        return false;
    struct host *known = hostlist_find(list, host->name);
    return known ? merge(known, host, err) : append(list, host, err);
}

struct addition {
    struct hostlist *list;
    struct host host;
    const char *pattern;
};

static bool add_expanded(void *arg, char *name, struct error *err)
{
    struct addition *addition = arg;
    addition->host.name = name;
    bool is_from_range = strcmp(name, addition->pattern) != 0;
    if (is_from_range && ++addition->list->expanded > HOSTLIST_MAX_EXPANDED)
        return error_set(err, "the ranges stand for more than the limit of %d names",
                         HOSTLIST_MAX_EXPANDED);
    return hostlist_add(addition->list, &addition->host, err);
}

bool hostlist_add_range(struct hostlist *list, const struct host *pattern, struct error *err)
{
    struct addition addition = {list, *pattern, pattern->name};
    return hostrange_expand(pattern->name, HOSTLIST_MAX_HOSTS, add_expanded, &addition, err);
}

bool host_parse_count(const char *what, const char *text, uint32_t *count, struct error *err)
{
    char shown[80];
    return text_to_number(text, 1, HOSTLIST_MAX_SLOTS, count) ||
           error_set(err, "%s must be a number from 1 to %d, not '%s'", what, HOSTLIST_MAX_SLOTS,
                     text_printable(shown, sizeof shown, text));
}

/* Leaves the name alone in `*name`, and returns the count that followed it, or NULL. */
static char *cut_count(char **name)
{
    char *colon = strchr(*name, ':');
    char *close = strchr(*name, ']');
    if (!colon)
        return NULL;
    if (**name == '[' && close && close > colon && (close[1] == ':' || close[1] == '\0') &&
        memchr(colon + 1, ':', (size_t)(close - colon))) {
        ++*name;
        *close = '\0';
        return close[1] ? close + 2 : NULL;
    }
    /* Every IPv6 address has two colons or more, and without brackets it takes no count. */
    if (strchr(colon + 1, ':'))
        return NULL;
    *colon = '\0';
    return colon + 1;
}

bool host_parse(struct host *host, char *text, struct error *err)
{
    char shown[80];
    char *at = strchr(text, '@');
    if (at && strchr(at + 1, '@'))
        return error_set(err, "'%s' has more than one '@'",
                         text_printable(shown, sizeof shown, text));
    if (at) {
        *at = '\0';
        host->user = text;
    }
    host->name = at ? at + 1 : text;
    const char *count = cut_count(&host->name);
    if (count && strcmp(count, "*") == 0)
        host->slots = 0;
    else if (count)
        return host_parse_count("the count of slots", count, &host->slots, err);
    return true;
}

bool hostlist_parse(struct hostlist *list, const char *text, struct error *err)
{
    char *copy = xstrdup(text);
    bool ok = true, any = false;
    for (char *entry = copy, *next; ok && entry; entry = next) {
        next = hostrange_cut_entry(entry);
        entry = text_trim(entry);
        /* Scripts that join names often leave a comma at the end. */
        if (!*entry)
            continue;
        struct host host = {.slots = 1};
        ok = host_parse(&host, entry, err) && hostlist_add_range(list, &host, err);
        any = true;
    }
    free(copy);
    return any ? ok : error_set(err, "no host is named");
}

void hostlist_clear(struct hostlist *list)
{
    struct hostlist_key *key = list->index;
    HASH_CLEAR(hh, list->index);
    for (struct hostlist_key *next; key; key = next) {
        next = key->hh.next;
        free(key);
    }
    for (size_t i = 0; i < list->count; i++) {
        free(list->hosts[i].name);
        free(list->hosts[i].user);
    }
    free(list->hosts);
    free(list->origin);
    *list = (struct hostlist){0};
}
