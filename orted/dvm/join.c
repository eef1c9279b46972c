#include "orted/dvm/join.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "opal/event/loop.h"
#include "opal/util/log.h"
#include "orted/job/settings.h"

#define MAX_CONNECT_SECONDS 8
#define FALL_BACK_SECONDS 0.4

struct join {
    struct daemon *daemon;
    struct link *link;
    struct msg_hello hello;
};

static void give_up(struct join *join, const char *what, const char *why)
{
    log_error("%s: %s", what, why);
    join->daemon->exit_status = EXIT_RUNTIME;
    daemon_stop(join->daemon);
}

static void open_link(struct join *join, const struct stream *stream);

static void on_connected(void *arg, const struct stream *stream, const char *why)
{
    struct join *join = arg;
    if (stream) {
        link_destroy(join->link);
        open_link(join, stream);
    } else if (join->link) {
        log_debug("staying on the launch command's stdio: %s", why);
    } else {
        give_up(join, "cannot connect to its parent (see --iface and --port-range)", why);
        return;
    }
    message_send(join->link, MSG_HELLO, &join->hello);
}

/* It must fail before its starter gives up, to be able to say which addresses it tried. */
static void connect_to(struct join *join, const struct msg_contact *contact)
{
    struct daemon *daemon = join->daemon;
    struct oob_endpoint endpoint = {daemon->key, contact->daemon, on_connected, join};
    double patience = daemon->wiring.falls_back ? FALL_BACK_SECONDS : MAX_CONNECT_SECONDS;
    if (!daemon->wiring.falls_back) {
        link_destroy(join->link);
        join->link = NULL;
    }
    daemon->wiring.oob->connect(&endpoint, &contact->addresses,
                                MIN(patience, setting_seconds("launch_timeout") / 2));
}

static void on_boot(struct join *join, const struct msg_boot *boot)
{
    struct daemon *daemon = join->daemon;
    struct error err;
    frameworks_configure(&boot->settings);
    join->hello.name = xstrdup(boot->name_variable ? getenv(boot->name_variable) : boot->name);
    memcpy(daemon->key, boot->key.data, sizeof daemon->key);
    daemon->wiring.falls_back = boot->falls_back;
    if (!join->hello.name)
        give_up(join, "its node's name is missing", boot->name_variable);
    else if (!frameworks_wiring(&daemon->wiring, 0, &err))
        give_up(join, "cannot join", err.text);
    else if (daemon->wiring.oob->connect)
        connect_to(join, &boot->contact);
    else
        message_send(join->link, MSG_HELLO, &join->hello);
}

static void on_message(void *arg, const struct envelope *envelope, union message *message)
{
    struct join *join = arg;
    struct msg_welcome *roster = &message->welcome;
    bool has_booted = join->hello.name != NULL;
    if (envelope->type == MSG_BOOT && !has_booted && message->boot.key.size == OOB_KEY_SIZE) {
        on_boot(join, &message->boot);
    } else if (envelope->type == MSG_REDIRECT && has_booted && join->daemon->wiring.oob->connect) {
        connect_to(join, &message->contact);
    } else if (envelope->type == MSG_WELCOME && has_booted && roster->fanout > 0 &&
               roster->daemon != ROOT_DAEMON && roster->daemon < roster->host_count) {
        struct link *parent = join->link;
        join->link = NULL;
        daemon_start(join->daemon, roster, parent);
    } else {
        link_fail(join->link, "it sent a message out of turn");
    }
}

static void on_frame(void *arg, const uint8_t *data, size_t size)
{
    struct join *join = arg;
    message_receive(join->link, data, size, on_message, join);
}

static void on_closed(void *arg, const char *reason)
{
    give_up(arg, "cannot join its parent", reason);
}

static void open_link(struct join *join, const struct stream *stream)
{
    static const struct link_handlers handlers = {on_frame, on_closed};
    join->link = link_create(stream, MESSAGE_PROTOCOL, &handlers, join);
}

void join_and_serve(struct daemon *daemon)
{
    struct join join = {.daemon = daemon};
    /* Copies, so that closing the link leaves descriptors 0 and 1 taken. */
    open_link(&join, &(struct stream){.in_fd = dup(STDIN_FILENO), .out_fd = dup(STDOUT_FILENO)});
    loop_run();
    link_destroy(join.link);
    message_free(MSG_HELLO, &join.hello);
}
