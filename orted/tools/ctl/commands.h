/* The subcommands of ortectl. The DVM that they are about is in the settings. */
#ifndef ORTED_TOOLS_CTL_COMMANDS_H
#define ORTED_TOOLS_CTL_COMMANDS_H

#include <stdint.h>

#include "opal/util/error.h"
#include "opal/util/strv.h"

struct invocation {
    const char *command;
    struct strv words; /* after the options; borrowed */
    bool as_json;
    uint32_t pid; /* of a job's prun, or 0 */
    int32_t signal;
    const char *host;
    bool shows_threads, shows_all, clears, sets_interval;
    double interval;
};

typedef bool command_fn(const struct invocation *call, struct error *err);

command_fn command_stop, command_kill, command_release; /* orders.c */
command_fn command_status, command_info, command_ps, command_top;
command_fn command_query, command_stats, command_events, command_segments;

#endif
