#include "opal/proc/order.h"

#include <errno.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "opal/net/fdpass.h"
#include "opal/util/alloc.h"
#include "opal/util/bytebuf.h"
#include "opal/util/files.h"

static void add_string(struct bytebuf *bytes, const char *text)
{
    bytebuf_add(bytes, text, strlen(text) + 1);
}

static size_t add_strings(struct bytebuf *bytes, char *const *list)
{
    size_t count = 0;
    while (list && list[count])
        add_string(bytes, list[count++]);
    return count;
}

static int write_order(const struct spawn *spawn, const struct traits *traits)
{
    struct order order = {.outcome = {ECHILD, SPAWN_RUN_STARTER}, .traits = *traits};
    struct bytebuf strings = {0};
    add_string(&strings, spawn->cgroup ? spawn->cgroup : "");
    add_string(&strings, spawn->folder ? spawn->folder : "");
    add_string(&strings, spawn->path);
    order.argument_count = add_strings(&strings, spawn->argv);
    order.variable_count = add_strings(&strings, spawn->env);
    int fd = memfd_create("order", MFD_CLOEXEC);
    if (fd >= 0 && !(fd_write_all(fd, &order, offsetof(struct order, strings)) &&
                     fd_write_all(fd, strings.data, strings.size)))
        fd_close(&fd);
    bytebuf_clear(&strings);
    return fd;
}

static bool hire(struct starter *starter)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return false;
    struct spawn spawn = {.path = starter->path,
                          .argv = (char *[]){basename(starter->path), NULL},
                          .env = (char *[]){NULL},
                          .fds = {ends[1], STDERR_FILENO, STDERR_FILENO, -1},
                          .death_signal = SIGKILL};
    if (spawn_process(&spawn, &(enum spawn_step){0}) > 0)
        starter->socket = ends[0];
    else
        fd_close(&ends[0]);
    fd_close(&ends[1]);
    return starter->socket > 0;
}

void starter_dismiss(struct starter *starter)
{
    if (starter->socket > 0)
        close(starter->socket);
    starter->socket = 0;
}

/* If the starter dies, the order still holds the failure that it was written with. */
pid_t order_process(const struct spawn *spawn, const struct traits *traits, struct outcome *outcome)
{
    struct starter *starter = spawn->starter;
    struct order answer = {0};
    const int *given = spawn->fds;
    int fds[] = {write_order(spawn, traits), given[0], given[1], given[2], given[3]};
    if (fds[0] >= 0 && (starter->socket > 0 || hire(starter)) &&
        fdpass_send(starter->socket, fds, ARRAY_LEN(fds)) &&
        TEMP_FAILURE_RETRY(read(starter->socket, &(char){0}, 1)) >= 0 &&
        pread(fds[0], &answer, sizeof answer, 0) > 0)
        *outcome = answer.outcome;
    else
        *outcome = (struct outcome){errno, fds[0] < 0 ? SPAWN_SET_UP : SPAWN_RUN_STARTER};
    fd_close(&fds[0]);
    if (!outcome->error && !answer.pid)
        outcome->error = ECHILD;
    return answer.pid;
}
