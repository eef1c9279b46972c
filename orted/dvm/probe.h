/* A daemon's answer to a sweep of the root. */
#ifndef ORTED_DVM_PROBE_H
#define ORTED_DVM_PROBE_H

#include "orted/dvm/daemon.h"

void probe_serve(struct daemon *daemon, const struct msg_probe *probe);

#endif
