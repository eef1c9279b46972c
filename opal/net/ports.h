/* A range of TCP ports. */
#ifndef OPAL_NET_PORTS_H
#define OPAL_NET_PORTS_H

#include <stdbool.h>
#include <stdint.h>

struct port_range {
    uint32_t first;
    uint32_t last;
};

/* Reads "A-B", "A:B" or a single port. */
bool port_range_parse(const char *text, struct port_range *range);

#endif
