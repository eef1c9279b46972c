#include "orted/dvm/hosts.h"

#include <ifaddrs.h>
#include <limits.h>
#include <netdb.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "orted/dvm/frameworks.h"

/* This machine's names. Asking the resolver about every host would be slow, or hang. */
struct own_names {
    char host[HOST_NAME_MAX + 1];
    struct strv all;
    bool has_addresses, has_long_name;
};

static void own_names_init(struct own_names *own)
{
    *own = (struct own_names){0};
    gethostname(own->host, sizeof own->host - 1);
    strv_add(&own->all, own->host);
    strv_take(&own->all, xstrndup(own->host, strcspn(own->host, ".")));
    strv_split(&own->all, "localhost localhost.localdomain 127.0.0.1 ::1", " ");
    if (getenv("SLURMD_NODENAME"))
        strv_add(&own->all, getenv("SLURMD_NODENAME"));
}

static void add_addresses(struct own_names *own)
{
    struct ifaddrs *all;
    own->has_addresses = true;
    if (getifaddrs(&all) < 0)
        return;
    for (const struct ifaddrs *each = all; each; each = each->ifa_next) {
        char text[NI_MAXHOST];
        if (each->ifa_addr && getnameinfo(each->ifa_addr, sizeof(struct sockaddr_in6), text,
                                          sizeof text, NULL, 0, NI_NUMERICHOST) == 0)
            strv_add(&own->all, text);
    }
    freeifaddrs(all);
}

static void add_long_name(struct own_names *own)
{
    struct addrinfo *found;
    own->has_long_name = true;
    if (getaddrinfo(own->host, NULL, &(struct addrinfo){.ai_flags = AI_CANONNAME}, &found) != 0)
        return;
    if (found->ai_canonname)
        strv_add(&own->all, found->ai_canonname);
    freeaddrinfo(found);
}

/* Naming a user or a port asks for a login, even to this machine. */
static bool is_own(struct own_names *own, const struct host *host)
{
    const char *name = host->name;
    size_t length = strlen(own->host);
    const char *user = getenv("USER");
    if (host->port || (host->user && !(user && strcmp(host->user, user) == 0)))
        return false;
    if (!own->has_addresses && (strchr(name, ':') || !name[strspn(name, "0123456789.")]))
        add_addresses(own);
    if (!own->has_long_name && strncasecmp(name, own->host, length) == 0 && name[length] == '.')
        add_long_name(own);
    for (size_t i = 0; i < own->all.count; i++)
        if (strcasecmp(own->all.items[i], name) == 0)
            return true;
    return false;
}

static bool fold_own_names(struct hosts *hosts, const struct hostlist *given, struct error *err)
{
    bool ok = true;
    for (size_t i = 0; i < given->count && ok; i++) {
        struct host host = given->hosts[i];
        if (is_own(hosts->own_names, &host)) {
            host.user = NULL;
            if (hosts->own == NO_HOST)
                hosts->own = (uint32_t)hosts->list.count;
            else
                host.name = hosts->list.hosts[hosts->own].name;
        }
        ok = hostlist_add(&hosts->list, &host, err);
    }
    return ok;
}

bool hosts_find(struct hosts *hosts, const struct hostlist *listed, struct error *err)
{
    *hosts = (struct hosts){.own = NO_HOST, .own_names = xmalloc(sizeof *hosts->own_names)};
    own_names_init(hosts->own_names);
    struct hostlist given = {0};
    const struct ras_component *ras = frameworks_ras(err);
    bool is_listed = ras && listed->count > 0 && strcmp(ras->base.name, "localhost") == 0;
    const struct hostlist *source = is_listed ? listed : &given;
    bool ok = ras && (is_listed || ras->read(&given, err)) && fold_own_names(hosts, source, err);
    hosts->list.origin = xstrdup(source->origin ? source->origin : "the host list");
    hostlist_clear(&given);
    return ok && (hosts->list.count > 0 || error_set(err, "%s names no host", hosts->list.origin));
}

uint32_t hosts_index(struct hosts *hosts, const char *name)
{
    const struct host *host = hostlist_find(&hosts->list, name);
    if (host)
        return (uint32_t)(host - hosts->list.hosts);
    return is_own(hosts->own_names, &(struct host){.name = (char *)name}) ? hosts->own : NO_HOST;
}

void hosts_number(struct hosts *hosts, const struct idset *used, struct msg_welcome *roster)
{
    char own_name[HOST_NAME_MAX + 1] = "";
    gethostname(own_name, sizeof own_name - 1);
    hosts->daemon_of = xcalloc(hosts->list.count, sizeof *hosts->daemon_of);
    roster->hosts = xcalloc(hosts->list.count + 1, sizeof *roster->hosts);
    roster->hosts[0].name =
        xstrdup(hosts->own == NO_HOST ? own_name : hosts->list.hosts[hosts->own].name);
    if (hosts->own != NO_HOST)
        roster->hosts[0].cpus_per_slot = hosts->list.hosts[hosts->own].cpus_per_slot;
    roster->host_count = 1;
    for (uint32_t i = 0; i < hosts->list.count; i++) {
        const struct host *host = &hosts->list.hosts[i];
        if (i == hosts->own || (used && !idset_has(used, i)))
            continue;
        hosts->daemon_of[i] = (uint32_t)roster->host_count;
        roster->hosts[roster->host_count++] = (struct host){.name = xstrdup(host->name),
                                                            .user = xstrdup(host->user),
                                                            .port = host->port,
                                                            .cpus_per_slot = host->cpus_per_slot};
    }
}

void hosts_clear(struct hosts *hosts)
{
    hostlist_clear(&hosts->list);
    if (hosts->own_names)
        strv_clear(&hosts->own_names->all);
    free(hosts->own_names);
    free(hosts->daemon_of);
}
