#include "orted/tools/control.h"

#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "opal/net/fdpass.h"
#include "opal/util/files.h"
#include "orted/job/settings.h"
#include "orted/tools/status_line.h"

#define EXIT_PATIENCE_MS 20000

struct call {
    double patience; /* 0: the daemon has limits of its own */
    struct msg_census *census;
    struct error *err;
    watch_fn *on_end; /* NULL: stop the loop */
    void *arg;
    struct link *link;
    pid_t guardian;
    bool is_stream, is_over, is_ok, was_closed, tries_again;
};

static void end_call(const struct call *call)
{
    if (call->on_end)
        call->on_end(call->arg);
    else
        loop_stop();
}

static void on_message(void *arg, const struct envelope *envelope, union message *message)
{
    struct call *call = arg;
    call->tries_again |= envelope->type == MSG_START_FROM_ROOT;
    if (envelope->type == MSG_STOP)
        call->guardian = message->status.status;
    if (envelope->type == MSG_PROGRESS && call->is_stream)
        link_keep_alive(call->link, call->patience, false); /* events may be far apart */
    else if (envelope->type == MSG_PROGRESS)
        status_line_show(message->status.text);
    if (envelope->type == MSG_CENSUS && call->census) {
        *call->census = message->census;
        message->census = (struct msg_census){0};
        call->is_over = call->is_ok = true;
    } else if (envelope->type == MSG_DONE) {
        call->is_over = true;
        call->is_ok = !message->status.text || error_set(call->err, "%s", message->status.text);
    }
    if (call->is_over)
        end_call(call);
}

static void on_frame(void *arg, const uint8_t *data, size_t size)
{
    struct call *call = arg;
    message_receive(call->link, data, size, on_message, call);
}

static void on_closed(void *arg, const char *reason)
{
    struct call *call = arg;
    call->was_closed = strcmp(reason, LINK_CLOSED) == 0;
    if (!call->is_over)
        error_set(call->err, "lost the DVM: %s", reason);
    end_call(call);
}

/* The daemon gets no stdio of ours that it does not need, lest it keep a reader waiting. */
static void begin_call(struct call *call, int socket, enum message_type type, const void *body)
{
    static const struct link_handlers handlers = {on_frame, on_closed};
    int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    fdpass_send(socket, (int[]){null, call->is_stream ? STDOUT_FILENO : null, null, null},
                CLIENT_FDS);
    fd_close(&null);
    int fd = fcntl(socket, F_DUPFD_CLOEXEC, 0);
    call->link =
        link_create(&(struct stream){.in_fd = fd, .out_fd = fd}, MESSAGE_PROTOCOL, &handlers, call);
    if (call->patience > 0)
        link_keep_alive(call->link, call->patience, true);
    message_send(call->link, type, body);
}

static bool make_call(struct call *call, int socket, enum message_type type, const void *body)
{
    begin_call(call, socket, type, body);
    loop_run();
    link_destroy(call->link);
    status_line_show(NULL);
    return call->is_ok;
}

static bool try_start(struct private_root *root, bool is_detached, struct call *call)
{
    if (!private_root_start(root, is_detached, call->err))
        return false;
    struct msg_submit request = {0};
    param_export(&request.settings);
    bool ok = make_call(call, root->socket, MSG_START, &request);
    strv_clear(&request.settings);
    if (!ok)
        private_root_stop(root);
    return ok;
}

bool control_start(struct private_root *root, bool is_detached, struct error *err)
{
    struct call call = {.err = err};
    if (try_start(root, is_detached, &call) || !call.tries_again)
        return call.is_ok;
    param_set("no_tree_spawn", "yes", PARAM_COMMAND_LINE, NULL, NULL);
    return try_start(root, is_detached, &(struct call){.err = err});
}

bool control_ask(int socket, const struct msg_ask *ask, struct msg_census *census,
                 struct error *err)
{
    struct call call = {.patience = setting_seconds("link_timeout"), .census = census, .err = err};
    return make_call(&call, socket, MSG_ASK, ask);
}

struct call *control_begin_ask(int socket, const struct msg_ask *ask, double patience,
                               struct msg_census *census, watch_fn *on_end, void *arg)
{
    struct call *call = xmalloc(sizeof *call);
    *call = (struct call){.patience = patience, .census = census, .on_end = on_end, .arg = arg};
    begin_call(call, socket, MSG_ASK, ask);
    return call;
}

bool control_end_ask(struct call *call)
{
    bool ok = call->is_ok;
    link_destroy(call->link);
    free(call);
    return ok;
}

bool control_watch(int socket, uint32_t job, struct error *err)
{
    struct call call = {.patience = setting_seconds("link_timeout"), .err = err, .is_stream = true};
    make_call(&call, socket, MSG_WATCH, &(struct msg_status){.job = job});
    return call.is_over ? call.is_ok : call.was_closed;
}

bool control_order(int socket, enum message_type type, const void *order, struct error *err)
{
    struct call call = {.patience = setting_seconds("link_timeout"), .err = err};
    return make_call(&call, socket, type, order);
}

/* The link closes when the jobs have ended, and the daemon then removes its folder. */
bool control_stop(int socket, struct error *err)
{
    struct call call = {.patience = setting_seconds("link_timeout"), .err = err};
    make_call(&call, socket, MSG_STOP, &(struct msg_status){0});
    int guardian = call.was_closed ? (int)syscall(SYS_pidfd_open, call.guardian, 0) : -1;
    if (guardian >= 0)
        poll(&(struct pollfd){guardian, POLLIN, 0}, 1, EXIT_PATIENCE_MS);
    fd_close(&guardian);
    return call.was_closed;
}
