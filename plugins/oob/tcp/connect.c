/* Tries a daemon's addresses in order, without waiting long for any, and keeps the first that
 * leads to it. */
#include <errno.h>
#include <netdb.h>
#include <stdlib.h>
#include <string.h>

#include "opal/event/loop.h"
#include "opal/util/files.h"
#include "plugins/oob/tcp/tcp.h"
#include "plugins/oob/tcp/tls.h"

#define STAGGER_SECONDS 0.2

struct attempt {
    struct race *race;
    char *host;
    const char *port;
    struct handshake *handshake;
};

struct race {
    struct oob_endpoint endpoint;
    double timeout;
    struct attempt *attempts;
    size_t count, started;
    struct strv failures;
    struct watch *next;
};

static void finish(struct race *race, const struct stream *stream)
{
    for (size_t i = 0; i < race->count; i++) {
        if (race->attempts[i].handshake)
            handshake_cancel(race->attempts[i].handshake);
        free(race->attempts[i].host);
    }
    char *why = strv_join(&race->failures, "; ");
    race->endpoint.on_stream(race->endpoint.arg, stream, why);
    free(why);
    strv_clear(&race->failures);
    watch_destroy(race->next);
    free(race->attempts);
    free(race);
}

static void on_handshake(void *arg, const struct stream *stream, const char *why)
{
    struct attempt *attempt = arg;
    struct race *race = attempt->race;
    attempt->handshake = NULL;
    if (stream) {
        finish(race, stream);
        return;
    }
    strv_take(&race->failures, xasprintf("%s port %s: %s", attempt->host, attempt->port, why));
    watch_after(race->next, 0);
}

static int start_connecting(const struct attempt *attempt)
{
    struct addrinfo hints = {.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV,
                             .ai_socktype = SOCK_STREAM};
    struct addrinfo *found;
    errno = EINVAL;
    if (getaddrinfo(attempt->host, attempt->port, &hints, &found) != 0)
        return -1;
    int fd = socket(found->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd >= 0 && connect(fd, found->ai_addr, found->ai_addrlen) < 0 && errno != EINPROGRESS)
        fd_close(&fd);
    freeaddrinfo(found);
    return fd;
}

static void on_next(void *arg)
{
    struct race *race = arg;
    if (race->failures.count == race->count) {
        finish(race, NULL);
        return;
    }
    if (race->started == race->count)
        return;
    struct attempt *attempt = &race->attempts[race->started++];
    struct oob_endpoint endpoint = {race->endpoint.key, race->endpoint.daemon, on_handshake,
                                    attempt};
    watch_after(race->next, STAGGER_SECONDS);
    int fd = start_connecting(attempt);
    if (fd < 0)
        on_handshake(attempt, NULL, strerror(errno));
    else
        attempt->handshake = handshake_start(fd, false, &endpoint, race->timeout);
}

void tcp_connect(const struct oob_endpoint *endpoint, const struct strv *addresses, double timeout)
{
    struct race *race = xmalloc(sizeof *race);
    *race = (struct race){.endpoint = *endpoint,
                          .timeout = timeout,
                          .attempts = xcalloc(addresses->count, sizeof *race->attempts),
                          .count = addresses->count,
                          .next = watch_timer(on_next, race)};
    for (size_t i = 0; i < race->count; i++) {
        char *rest = xstrdup(addresses->items[i]);
        char *host = strsep(&rest, " ");
        race->attempts[i] = (struct attempt){race, host, rest ? rest : "", NULL};
    }
    watch_trigger(race->next);
}
