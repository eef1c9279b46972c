#include "opal/proc/order.h"

#include <errno.h>
#include <sys/mman.h>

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

int order_write(const struct spawn *spawn, const struct traits *traits)
{
    struct order order = {.error = ECHILD, .step = SPAWN_RUN_STARTER, .traits = *traits};
    struct bytebuf strings = {0};
    add_string(&strings, spawn->cgroup ? spawn->cgroup : "");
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
