/* Links daemons over the stdin and stdout of the launch command, so that no port is opened. */
#include "orted/oob.h"

const struct oob_component oob_channel_component = {
    .base = {.name = "channel", .interface_version = OOB_INTERFACE_VERSION},
};
