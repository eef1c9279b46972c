/* The `ras` framework: which hosts and slots were given?
 * A component's probe says whether its source of hosts is present. */
#ifndef ORTED_RAS_H
#define ORTED_RAS_H

#include "opal/mca/component.h"
#include "opal/util/hostlist.h"

#define RAS_INTERFACE_VERSION 1

struct ras_component {
    struct component base;

    /* Fills the empty list `hosts`, and sets its origin. */
    bool (*read)(struct hostlist *hosts, struct error *err);
};

#endif
