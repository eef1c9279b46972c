/* The options that say where ranks go, put into the words that placement reads. */
#ifndef ORTED_TOOLS_WISHES_H
#define ORTED_TOOLS_WISHES_H

#include "orted/tools/parser.h"

option_fn wish_hosts, wish_hostfile, wish_hydra_hosts, wish_hydra_hostfile;
option_fn wish_per_package, wish_per_object, wish_gpus, wish_no_oversubscription;

/* Fills the wishes of each of the spec's programs, and the setting `host`. */
bool wishes_finish(const struct parser *parser, struct error *err);

#endif
