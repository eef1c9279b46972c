/* An IPv4 or IPv6 socket address. The port is at the same place in both. */
#ifndef OPAL_NET_ADDRESS_H
#define OPAL_NET_ADDRESS_H

#include <netinet/in.h>

union address {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
};

#endif
