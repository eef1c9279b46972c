#include "orted/dvm/lobby.h"

#include <stdlib.h>
#include <utlist.h>

#include "orted/job/settings.h"

#define NOBODY UINT32_MAX

struct guest {
    struct lobby *lobby;
    struct link *link;
    uint32_t launched; /* the daemon whose command's stdio this is */
    uint32_t waiting;  /* the daemon that waits here to hear where its parent is */
    struct guest *prev, *next;
};

struct lobby {
    struct daemon *daemon;
    struct daemon_range expected;
    const struct lobby_handlers *handlers;
    void *arg;
    struct hostlist names; /* of the expected, in order */
    struct idset welcomed;
    struct msg_contact own;
    struct msg_contact *contacts; /* by daemon, at a root that sends others on */
    struct guest *guests;
    bool is_closed;
};

static void remove_guest(struct lobby *lobby, struct guest *guest)
{
    DL_DELETE(lobby->guests, guest);
    link_destroy(guest->link);
    free(guest);
}

static void welcome(struct guest *guest, uint32_t child)
{
    struct daemon *daemon = guest->lobby->daemon;
    struct msg_welcome roster = daemon->roster;
    roster.daemon = child;
    tree_attach(daemon->tree, child, guest->link, setting_seconds("link_timeout"));
    tree_send(daemon->tree, child, MSG_WELCOME, &roster);
    guest->link = NULL;
    remove_guest(guest->lobby, guest);
}

static void send_on_if_possible(struct guest *guest)
{
    const struct lobby *lobby = guest->lobby;
    if (guest->waiting == NOBODY)
        return;
    uint32_t parent = shape_parent(lobby->daemon->tree->shape, guest->waiting);
    if (lobby->contacts[parent].addresses.count > 0) {
        message_send(guest->link, MSG_REDIRECT, &lobby->contacts[parent]);
        guest->waiting = NOBODY;
    }
}

void lobby_on_listening(struct lobby *lobby, struct msg_contact *contact)
{
    if (!lobby->contacts || !range_has(lobby->expected, contact->daemon))
        return;
    message_free(MSG_LISTENING, &lobby->contacts[contact->daemon]);
    lobby->contacts[contact->daemon] = *contact;
    *contact = (struct msg_contact){0};
    struct guest *guest;
    DL_FOREACH (lobby->guests, guest) {
        send_on_if_possible(guest);
    }
}

static void on_message(void *arg, const struct envelope *envelope, union message *message)
{
    struct guest *guest = arg;
    struct lobby *lobby = guest->lobby;
    const char *name = envelope->type == MSG_HELLO ? message->hello.name : NULL;
    const struct host *host = name ? hostlist_find(&lobby->names, name) : NULL;
    uint32_t id = host ? lobby->expected.first + (uint32_t)(host - lobby->names.hosts) : NOBODY;
    if (!host || !idset_add(&lobby->welcomed, id)) {
        link_fail(guest->link, "a daemon that was not expected answered");
        return;
    }
    if (range_has(lobby->daemon->tree->children, id)) {
        welcome(guest, id);
    } else {
        guest->waiting = id;
        send_on_if_possible(guest);
    }
    lobby->handlers->on_arrival(lobby->arg, id);
}

static void on_frame(void *arg, const uint8_t *data, size_t size)
{
    struct guest *guest = arg;
    message_receive(guest->link, data, size, on_message, guest);
}

static void on_closed(void *arg, const char *reason)
{
    struct guest *guest = arg;
    struct lobby *lobby = guest->lobby;
    uint32_t launched = guest->launched;
    remove_guest(lobby, guest);
    if (launched != NOBODY && !lobby->daemon->wiring.oob->listen)
        lobby->handlers->on_silent_close(lobby->arg, launched, reason);
}

static struct guest *add_guest(struct lobby *lobby, const struct stream *stream, uint32_t launched)
{
    static const struct link_handlers handlers = {on_frame, on_closed};
    struct guest *guest = xmalloc(sizeof *guest);
    *guest = (struct guest){.lobby = lobby,
                            .link = link_create(stream, MESSAGE_PROTOCOL, &handlers, guest),
                            .launched = launched,
                            .waiting = NOBODY};
    DL_APPEND(lobby->guests, guest);
    return guest;
}

static void on_stream(void *arg, const struct stream *stream, const char *why)
{
    struct lobby *lobby = arg;
    struct guest *guest = add_guest(lobby, stream, NOBODY);
    if (lobby->is_closed)
        remove_guest(lobby, guest);
}

void lobby_hang_up(struct lobby *lobby, uint32_t daemon)
{
    struct guest *guest, *next;
    DL_FOREACH_SAFE (lobby->guests, guest, next) {
        if (guest->launched == daemon)
            remove_guest(lobby, guest);
    }
}

void lobby_boot(struct lobby *lobby, uint32_t daemon, int stdio_fd)
{
    struct daemon *self = lobby->daemon;
    lobby_hang_up(lobby, daemon); /* an earlier try */
    struct msg_boot boot = {.name = self->roster.hosts[daemon].name,
                            .name_variable = (char *)self->wiring.plm->name_variable,
                            .key = {self->key, sizeof self->key},
                            .contact = lobby->own,
                            .falls_back = self->wiring.falls_back};
    param_export(&boot.settings);
    struct guest *guest =
        add_guest(lobby, &(struct stream){.in_fd = stdio_fd, .out_fd = stdio_fd}, daemon);
    message_send(guest->link, MSG_BOOT, &boot);
    strv_clear(&boot.settings);
}

bool lobby_open(struct lobby *lobby, struct error *err)
{
    struct daemon *daemon = lobby->daemon;
    for (uint32_t id = lobby->expected.first; range_has(lobby->expected, id); id++)
        if (!hostlist_add(&lobby->names, &daemon->roster.hosts[id], err))
            return false;
    if (!daemon->wiring.oob->listen)
        return true;
    struct oob_endpoint endpoint = {daemon->key, daemon->tree->self, on_stream, lobby};
    if (!daemon->wiring.oob->listen(&endpoint, &lobby->own.addresses, err))
        return daemon->wiring.falls_back;
    if (daemon->wiring.root_starts_all && daemon->root)
        lobby->contacts = xcalloc(daemon->roster.host_count, sizeof *lobby->contacts);
    else if (daemon->wiring.root_starts_all)
        tree_send(daemon->tree, ROOT_DAEMON, MSG_LISTENING, &lobby->own);
    return true;
}

struct lobby *lobby_create(struct daemon *daemon, struct daemon_range expected,
                           const struct lobby_handlers *handlers, void *arg)
{
    struct lobby *lobby = xmalloc(sizeof *lobby);
    *lobby = (struct lobby){.daemon = daemon,
                            .expected = expected,
                            .handlers = handlers,
                            .arg = arg,
                            .own = {.daemon = daemon->tree->self}};
    return lobby;
}

void lobby_close(struct lobby *lobby)
{
    lobby->is_closed = true;
    while (lobby->guests)
        remove_guest(lobby, lobby->guests);
}

void lobby_destroy(struct lobby *lobby)
{
    if (!lobby)
        return;
    lobby_close(lobby);
    for (size_t i = 0; lobby->contacts && i < lobby->daemon->roster.host_count; i++)
        message_free(MSG_LISTENING, &lobby->contacts[i]);
    free(lobby->contacts);
    message_free(MSG_LISTENING, &lobby->own);
    hostlist_clear(&lobby->names);
    idset_clear(&lobby->welcomed);
    free(lobby);
}
