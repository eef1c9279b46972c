#include "orted/pmi/pmi1.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/socket.h>

#include "opal/util/bytebuf.h"
#include "opal/util/env.h"
#include "opal/util/files.h"
#include "orted/coll/store.h"
#include "orted/pmi/pmi1_request.h"
#include "orted/pmi/pmi1_spawn.h"

/* MPICH 4.0 takes all three from a line of 1024 bytes, so a short name leaves more for values. */
#define MAX_NAME 64
#define MAX_KEY 64
#define MAX_VALUE 1024
#define MAX_MAPPING 850
#define STUCK_SECONDS 1.5
#define MAX_LINE ((size_t)64 << 10)

struct client {
    struct pmi1 *server;
    uint32_t index;
    int fd;
    struct watch *readable;
    struct bytebuf input;
    struct pmi1_spawn spawn;
};

struct pmi1 {
    struct services *services;
    struct client *clients;
    struct store store;
    char *mapping;
    struct idset in_barrier, ended; /* local indexes; never both */
    bool barrier_is_out;
    struct watch *stuck;
};

static uint32_t rank_of(const struct client *client)
{
    return client->server->services->job->local[client->index];
}

static void close_client(struct client *client)
{
    watch_destroy(client->readable);
    client->readable = NULL;
    fd_close(&client->fd);
}

/* A client reads each reply before it asks again, so the socket always has room. */
PRINTF_LIKE(2, 3) static void reply(struct client *client, const char *format, ...)
{
    char line[MAX_VALUE + 128];
    va_list args;
    va_start(args, format);
    size_t length = (size_t)vsnprintf(line, sizeof line - 1, format, args);
    va_end(args);
    line[length++] = '\n';
    if (client->fd >= 0 && send(client->fd, line, length, MSG_DONTWAIT | MSG_NOSIGNAL) < 0 &&
        errno == EAGAIN)
        close_client(client);
}

static void refuse(struct client *client, const char *why)
{
    struct error err;
    error_set(&err, "rank %u broke the PMI-1 protocol: %.100s", rank_of(client), why);
    team_fail(&client->server->services->team, err.text);
    close_client(client);
}

static void on_init(struct client *client, const struct pmi1_request *request)
{
    bool is_known = strcmp(pmi1_request_get(request, "pmi_version"), "1") == 0;
    reply(client, "cmd=response_to_init rc=%d pmi_version=1 pmi_subversion=1", is_known ? 0 : -1);
    if (is_known)
        ranks_note_wireup(client->server->services->ranks, rank_of(client), WIREUP_JOINED);
    else
        refuse(client, "it asks for PMI-2, and only PMI-1 and PMIx are served");
}

static void on_get_maxes(struct client *client, const struct pmi1_request *request)
{
    reply(client, "cmd=maxes rc=0 kvsname_max=%d keylen_max=%d vallen_max=%d", MAX_NAME, MAX_KEY,
          MAX_VALUE);
}

static void on_get_appnum(struct client *client, const struct pmi1_request *request)
{
    reply(client, "cmd=appnum rc=0 appnum=%u",
          job_app_of(client->server->services->job, rank_of(client)));
}

static void on_get_universe_size(struct client *client, const struct pmi1_request *request)
{
    reply(client, "cmd=universe_size rc=0 size=%u",
          client->server->services->job->plan.universe_size);
}

static void on_get_my_kvsname(struct client *client, const struct pmi1_request *request)
{
    reply(client, "cmd=my_kvsname rc=0 kvsname=%s", client->server->services->job->plan.name);
}

static bool names_our_store(const struct client *client, const struct pmi1_request *request)
{
    const struct job *job = client->server->services->job;
    return strcmp(pmi1_request_get(request, "kvsname"), job->plan.name) == 0;
}

static void on_put(struct client *client, const struct pmi1_request *request)
{
    const char *key = pmi1_request_get(request, "key");
    const char *value = pmi1_request_get(request, "value");
    bool fits = names_our_store(client, request) && *key && strlen(key) <= MAX_KEY &&
                strlen(value) <= MAX_VALUE;
    if (fits)
        store_put(&client->server->store, key, value);
    reply(client, "cmd=put_result %s", fits ? "rc=0" : "rc=-1 msg=bad_kvsname_key_or_value");
}

/* Intel MPI cannot repeat a round of the mapping. Given none, it compares host names. */
static const char *process_mapping(struct pmi1 *server)
{
    const struct job_plan *plan = &server->services->job->plan;
    if (!server->mapping)
        server->mapping =
            map_to_pmi(&plan->map, MAX_MAPPING, !env_get(&plan->spec.env, "I_MPI_ROOT"));
    return server->mapping;
}

static const char *look_up(struct pmi1 *server, const char *key)
{
    if (strcmp(key, "PMI_process_mapping") == 0)
        return process_mapping(server);
    if (strcmp(key, "PMI_hwloc_xmlfile") == 0)
        return node_topology_file(&server->services->node, server->services->job->plan.has_fabric);
    const char *value = store_get(&server->store, key);
    return value ? value : env_get(&server->services->job->plan.spec.keys, key);
}

static void on_get(struct client *client, const struct pmi1_request *request)
{
    const char *key = pmi1_request_get(request, "key");
    const char *value = names_our_store(client, request) ? look_up(client->server, key) : NULL;
    if (value)
        reply(client, "cmd=get_result rc=0 value=%.*s", MAX_VALUE, value);
    else
        reply(client, "cmd=get_result rc=-1 msg=no_such_key");
}

/* MPICH ignores a barrier's result, and would go on to wait for the missing rank in shared memory.
 * So the job ends; but not at once, because the root can usually name that rank. */
static void on_stuck(void *arg)
{
    const struct pmi1 *server = arg;
    team_fail(&server->services->team, "ranks wait in a PMI-1 barrier for one that has ended");
}

static void on_barrier_done(void *arg, enum collective_end end, const struct dss_bytes *data)
{
    struct pmi1 *server = arg;
    server->barrier_is_out = false;
    if (end == COLLECTIVE_GONE)
        return;
    if (end != COLLECTIVE_WHOLE || !store_merge(&server->store, data)) {
        server->barrier_is_out = true;
        watch_after(server->stuck, STUCK_SECONDS);
        return;
    }
    IDSET_FOREACH (&server->in_barrier, index) {
        reply(&server->clients[index], "cmd=barrier_out rc=0");
    }
    idset_clear(&server->in_barrier);
}

static void join_if_all_arrived(struct pmi1 *server)
{
    if (server->barrier_is_out || server->in_barrier.count == 0 ||
        server->in_barrier.count + server->ended.count < server->services->job->local_count)
        return;
    struct dss_buffer news = server->store.news;
    server->store.news = (struct dss_buffer){0};
    server->barrier_is_out = true;
    struct msg_collective part = {.job = server->services->job->plan.id,
                                  .kind = COLLECTIVE_BARRIER,
                                  .is_partial = server->ended.count > 0,
                                  .data = {news.data, news.size}};
    collectives_join(server->services->collectives, &part, 0, on_barrier_done, server);
    dss_buffer_clear(&news);
}

static void on_barrier_in(struct client *client, const struct pmi1_request *request)
{
    idset_add(&client->server->in_barrier, client->index);
    join_if_all_arrived(client->server);
}

static void on_finalize(struct client *client, const struct pmi1_request *request)
{
    ranks_note_wireup(client->server->services->ranks, rank_of(client), WIREUP_FINALIZED);
    reply(client, "cmd=finalize_ack rc=0");
}

static void on_abort(struct client *client, const struct pmi1_request *request)
{
    int code = (int)strtol(pmi1_request_get(request, "exitcode"), NULL, 10);
    ranks_note_abort(client->server->services->ranks, rank_of(client), code, NULL);
}

static const char *outcome_of(const struct msg_names *answer)
{
    if (!answer)
        return "rc=1 msg=job_has_ended";
    if (answer->status == NAME_OK)
        return "rc=0";
    return answer->status == NAME_TAKEN ? "rc=1 msg=name_is_taken" : "rc=1 msg=no_such_name";
}

static void on_published(void *arg, enum request_end end, void *answer)
{
    reply(arg, "cmd=publish_result %s", outcome_of(answer));
}

static void on_unpublished(void *arg, enum request_end end, void *answer)
{
    reply(arg, "cmd=unpublish_result %s", outcome_of(answer));
}

/* A PMIx client can publish what this protocol cannot carry. */
static bool is_port(const char *text)
{
    return text && *text && strlen(text) <= MAX_VALUE && !strpbrk(text, " \n");
}

static void on_name_found(void *arg, enum request_end end, void *answer)
{
    const struct msg_names *found = answer;
    if (!found || found->count == 0)
        reply(arg, "cmd=lookup_result %s", outcome_of(found));
    else if (is_port(found->names[0].text))
        reply(arg, "cmd=lookup_result rc=0 port=%s", found->names[0].text);
    else
        reply(arg, "cmd=lookup_result rc=1 msg=not_a_port");
}

static void ask_names(struct client *client, const struct pmi1_request *request,
                      enum name_action action, request_fn *fn)
{
    struct name name = {.key = (char *)pmi1_request_get(request, "service"),
                        .text = (char *)pmi1_request_get(request, "port")};
    struct msg_names question = {.rank = rank_of(client),
                                 .action = (uint8_t)action,
                                 .range = NAME_FOR_ALL,
                                 .persistence = NAME_WITH_JOB,
                                 .names = &name,
                                 .count = 1};
    names_ask(client->server->services->names, question, fn, client);
}

static void on_publish_name(struct client *client, const struct pmi1_request *request)
{
    if (*pmi1_request_get(request, "service") && is_port(pmi1_request_get(request, "port")))
        ask_names(client, request, NAME_PUBLISH, on_published);
    else
        reply(client, "cmd=publish_result rc=1 msg=bad_service_or_port");
}

static void on_unpublish_name(struct client *client, const struct pmi1_request *request)
{
    ask_names(client, request, NAME_UNPUBLISH, on_unpublished);
}

static void on_lookup_name(struct client *client, const struct pmi1_request *request)
{
    ask_names(client, request, NAME_LOOK_UP, on_name_found);
}

static const struct {
    const char *name;
    void (*handle)(struct client *client, const struct pmi1_request *request);
} commands[] = {
    {"get", on_get},
    {"put", on_put},
    {"barrier_in", on_barrier_in},
    {"init", on_init},
    {"get_maxes", on_get_maxes},
    {"get_appnum", on_get_appnum},
    {"get_universe_size", on_get_universe_size},
    {"get_my_kvsname", on_get_my_kvsname},
    {"finalize", on_finalize},
    {"abort", on_abort},
    {"publish_name", on_publish_name},
    {"unpublish_name", on_unpublish_name},
    {"lookup_name", on_lookup_name},
};

static void on_spawned(void *arg, enum request_end end, void *answer)
{
    reply(arg, "cmd=spawn_result %s", answer ? "rc=0" : "rc=-1 msg=cannot_spawn");
}

static void add_spawn_line(struct client *client, const char *line)
{
    struct pmi1_spawn *spawn = &client->spawn;
    if (!pmi1_spawn_add_line(spawn, line))
        return;
    spawn->request.rank = rank_of(client);
    if (spawn->is_invalid)
        on_spawned(client, REQUEST_NOT_FOUND, NULL);
    else
        kin_spawn(&client->server->services->kin, spawn->request, on_spawned, client);
    pmi1_spawn_clear(spawn);
}

static void handle_line(struct client *client, char *line)
{
    if (pmi1_spawn_wants(&client->spawn, line)) {
        add_spawn_line(client, line);
        return;
    }
    struct pmi1_request request;
    pmi1_request_parse(&request, line);
    const char *name = pmi1_request_get(&request, "cmd");
    for (size_t i = 0; i < ARRAY_LEN(commands); i++) {
        if (strcmp(commands[i].name, name) != 0)
            continue;
        commands[i].handle(client, &request);
        return;
    }
    struct error why;
    error_set(&why, "there is no command \"%s\"", *name ? name : line);
    refuse(client, why.text);
}

static void on_readable(void *arg)
{
    struct client *client = arg;
    struct bytebuf *input = &client->input;
    uint8_t chunk[4096];
    ssize_t got = recv(client->fd, chunk, sizeof chunk, MSG_DONTWAIT);
    if (got <= 0) {
        if (got == 0 || errno != EAGAIN)
            close_client(client);
        return;
    }
    bytebuf_add(input, chunk, (size_t)got);
    for (uint8_t *end; client->fd >= 0 && (end = memchr(input->data, '\n', input->size));) {
        *end = '\0';
        handle_line(client, (char *)input->data);
        bytebuf_drop(input, (size_t)(end + 1 - input->data));
    }
    if (input->size > MAX_LINE)
        refuse(client, "a line is longer than the limit of 64 KiB");
}

int pmi1_open_rank(struct pmi1 *server, uint32_t local_index, struct error *err)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0) {
        error_errno(err, "cannot create a socket");
        return -1;
    }
    struct client *client = &server->clients[local_index];
    client->fd = ends[0];
    client->readable = watch_readable(client->fd, on_readable, client);
    watch_enable(client->readable, true);
    return ends[1];
}

bool pmi1_is_in_barrier(const struct pmi1 *server, uint32_t local_index)
{
    return idset_has(&server->in_barrier, local_index);
}

void pmi1_on_rank_exit(struct pmi1 *server, uint32_t local_index)
{
    struct client *client = &server->clients[local_index];
    if (client->fd >= 0)
        on_readable(client);
    close_client(client);
    idset_remove(&server->in_barrier, local_index);
    idset_add(&server->ended, local_index);
    join_if_all_arrived(server);
}

struct pmi1 *pmi1_create(struct services *services)
{
    struct pmi1 *server = xcalloc(1, sizeof *server);
    server->services = services;
    server->stuck = watch_timer(on_stuck, server);
    server->clients = xcalloc(services->job->local_count, sizeof *server->clients);
    for (uint32_t i = 0; i < services->job->local_count; i++)
        server->clients[i] = (struct client){.server = server, .index = i, .fd = -1};
    return server;
}

void pmi1_destroy(struct pmi1 *server)
{
    if (!server)
        return;
    for (uint32_t i = 0; i < server->services->job->local_count; i++) {
        close_client(&server->clients[i]);
        bytebuf_clear(&server->clients[i].input);
        pmi1_spawn_clear(&server->clients[i].spawn);
    }
    watch_destroy(server->stuck);
    store_clear(&server->store);
    idset_clear(&server->in_barrier);
    idset_clear(&server->ended);
    free(server->mapping);
    free(server->clients);
    free(server);
}
