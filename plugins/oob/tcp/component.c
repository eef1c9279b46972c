#include "plugins/oob/tcp/tcp.h"

const struct oob_component oob_tcp_component = {
    .base = {.name = "tcp", .interface_version = OOB_INTERFACE_VERSION},
    .listen = tcp_listen,
    .connect = tcp_connect,
};
