/* The `plm` framework: how is a daemon started on a host?
 *
 * A component only builds the command. The core runs it, writes to its stdin what the new daemon
 * must know, and reports its stderr if it fails. */
#ifndef ORTED_PLM_H
#define ORTED_PLM_H

#include "opal/mca/component.h"
#include "opal/util/hostlist.h"

#define PLM_INTERFACE_VERSION 1

struct plm_component {
    struct component base;

    /* NULL if each host has a command of its own. Otherwise one command starts all daemons, copies
     * its stdin to each, and gives each its host's name in this variable. */
    const char *name_variable;

    /* The daemons really run on this host. */
    bool simulates_nodes;

    /* Fills the empty `command`, so that it runs `daemon` on each of the hosts. */
    void (*build_command)(const struct host *hosts, size_t count, const struct strv *daemon,
                          struct strv *command);

    /* Whether a command that exited so is worth another try. NULL: never. */
    bool (*may_succeed_later)(int exit_code, const char *errors);
};

#endif
