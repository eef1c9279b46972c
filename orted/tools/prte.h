/* PRRTE's prte and pterm, as words for ortectl. A DVM's "URI" is its name. */
#ifndef ORTED_TOOLS_PRTE_H
#define ORTED_TOOLS_PRTE_H

#include "opal/util/error.h"

/* Starts a DVM. Without --daemonize it returns only when that has stopped. */
bool prte_run(char **argv, struct error *err);

/* Sets the setting `dvm` from a name, or from "file:PATH". */
bool prte_choose_dvm(const char *uri, struct error *err);

#endif
