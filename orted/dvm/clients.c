#include "orted/dvm/clients.h"

#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>
#include <utlist.h>

#include "opal/event/loop.h"
#include "opal/net/doorway.h"
#include "opal/net/fdpass.h"
#include "opal/util/files.h"
#include "orted/odls/rendezvous.h"

#define REST_SECONDS 0.01
#define SILENCE_SECONDS 2
#define FDS_PER_CLIENT 16 /* it holds 5, and the rest is left for running jobs */

static void destroy(struct client *client)
{
    DL_DELETE(client->all->each, client);
    client->all->count--;
    watch_destroy(client->readable);
    link_destroy(client->link);
    fd_close(&client->socket);
    for (int i = 0; i < CLIENT_FDS; i++)
        fd_close(&client->fds[i]);
    free(client);
}

static void on_closed(void *arg, const char *reason)
{
    struct client *client = arg;
    client->all->on_gone(client->all->arg, client, reason);
    destroy(client);
}

static void on_message(void *arg, const struct envelope *envelope, union message *message)
{
    struct client *client = arg;
    client->all->on_message(client->all->arg, client, envelope->type, message);
}

static void on_frame(void *arg, const uint8_t *data, size_t size)
{
    struct client *client = arg;
    message_receive(client->link, data, size, on_message, client);
}

/* The kernel drops the descriptors for which there is no room, so the client waits for that. */
static void on_descriptors(void *arg)
{
    static const struct link_handlers handlers = {on_frame, on_closed};
    struct client *client = arg;
    if (client->all->rest && !fd_can_open(CLIENT_FDS)) {
        watch_enable(client->readable, false);
        watch_after(client->all->rest, REST_SECONDS);
        return;
    }
    if (!fdpass_receive(client->socket, client->fds, CLIENT_FDS)) {
        on_closed(client, "it passed no descriptors");
        return;
    }
    watch_enable(client->readable, false);
    client->link = link_create(&(struct stream){.in_fd = client->socket, .out_fd = client->socket},
                               MESSAGE_PROTOCOL, &handlers, client);
    client->socket = -1;
}

struct client *clients_add(struct clients *all, int socket)
{
    struct client *client = xmalloc(sizeof *client);
    *client = (struct client){.all = all,
                              .socket = socket,
                              .readable = watch_readable(socket, on_descriptors, client),
                              .pid = local_peer(socket),
                              .since = loop_now(),
                              .fds = {-1, -1, -1, -1}};
    watch_enable(client->readable, true);
    DL_APPEND(all->each, client);
    all->count++;
    return client;
}

static bool has_space(const struct clients *all)
{
    return all->count < (size_t)getdtablesize() / FDS_PER_CLIENT && fd_can_open(CLIENT_FDS + 1);
}

/* One that has sent its descriptors, or for which we have no room, is not silent. */
static bool is_silent(const struct client *client)
{
    return !client->link && loop_now() - client->since > SILENCE_SECONDS &&
           recv(client->socket, &(char){0}, 1, MSG_PEEK | MSG_DONTWAIT) < 0;
}

/* When it is full, the oldest silent caller gives way. */
static bool has_room(void *arg)
{
    const struct clients *all = arg;
    if (has_space(all))
        return true;
    struct client *client = all->each;
    while (client && !is_silent(client))
        client = client->next;
    if (client)
        on_closed(client, "it was silent");
    return client && has_space(all);
}

static void on_caller(void *arg, int socket)
{
    if (local_peer(socket) < 0)
        close(socket);
    else
        clients_add(arg, socket);
}

static void on_rested(void *arg)
{
    const struct clients *all = arg;
    for (const struct client *each = all->each; each; each = each->next)
        watch_enable(each->readable, !each->link);
}

void clients_accept_from(struct clients *all, int door)
{
    static const struct doorway_handlers handlers = {on_caller, has_room};
    all->doorway = doorway_create(door, &handlers, all);
    all->rest = watch_timer(on_rested, all);
}

void clients_clear(struct clients *all)
{
    while (all->each)
        destroy(all->each);
    doorway_destroy(all->doorway);
    watch_destroy(all->rest);
}
