/* An event plugin that tells the user how much CPU time their ranks took, and what it costs.
 *
 *   cc -shared -fPIC $(pkg-config --cflags orted-plugin) event_corehours.c -o event_corehours.so
 *   ORTED_EVENT_COREHOURS_PRICE=0.05 prun --plugin-path . --event-plugins corehours ./a.out
 */
#include <orted/event.h>
#include <stdio.h>
#include <stdlib.h>

struct bill {
    int fd;
    double price; /* of a core for an hour */
    double seconds;
    unsigned ranks;
};

static void *create(const struct event_host *host, struct error *err)
{
    struct bill bill = {.fd = host->err_fd};
    const char *price = host->setting(host, "event_corehours_price");
    char *end;
    bill.price = strtod(price ? price : "0", &end);
    if (*end) {
        error_set(err, "the price '%s' is not a number", price);
        return NULL;
    }
    return xmemdup(&bill, sizeof bill);
}

static bool report(void *sink, const struct orted_event *event, bool is_last, struct error *err)
{
    (void)is_last;
    (void)err;
    struct bill *bill = sink;
    if (event->type == ORTED_RANK_EXIT) {
        bill->ranks++;
        bill->seconds += event->rank_exit.cput;
    }
    return true;
}

static bool destroy(void *sink, struct error *err)
{
    struct bill *bill = sink;
    double hours = bill->seconds / 3600;
    bool ok = dprintf(bill->fd, "%u ranks took %.6f core hours, which cost %.2f\n", bill->ranks,
                      hours, hours * bill->price) > 0 ||
              error_errno(err, "cannot write the bill");
    free(bill);
    return ok;
}

const struct event_component event_corehours_component = {
    .base = {.name = "corehours", .interface_version = EVENT_INTERFACE_VERSION},
    .create = create,
    .report = report,
    .destroy = destroy,
};
