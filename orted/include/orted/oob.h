/* The `oob` framework: what carries a link between daemons?
 *
 * A component without functions uses the stdio of the command that started the daemon. The others
 * give streams whose peer has proved that it knows the run's key. */
#ifndef ORTED_OOB_H
#define ORTED_OOB_H

#include "opal/mca/component.h"
#include "opal/net/link.h"

#define OOB_INTERFACE_VERSION 1
#define OOB_KEY_SIZE 32

/* Takes over the stream. That is NULL only if connecting failed, and then `why` says how. */
typedef void oob_stream_fn(void *arg, const struct stream *stream, const char *why);

struct oob_endpoint {
    const uint8_t *key;
    uint32_t daemon; /* the one that listens */
    oob_stream_fn *on_stream;
    void *arg;
};

struct oob_component {
    struct component base;

    /* Listens for as long as the process lives, and adds the ways to reach it to `addresses`. */
    bool (*listen)(const struct oob_endpoint *endpoint, struct strv *addresses, struct error *err);

    /* Calls on_stream once, later, and within `timeout` seconds. */
    void (*connect)(const struct oob_endpoint *endpoint, const struct strv *addresses,
                    double timeout);
};

#endif
