/* What the files that call libpmix share. */
#ifndef ORTED_PMI_PMIX_LIBRARY_H
#define ORTED_PMI_PMIX_LIBRARY_H

#include <pmix.h>
#include <pmix_server.h>

#include "orted/pmi/server.h"

extern pmix_server_module_t upcalls;
void upcalls_fetch_local_data(const struct services *services, uint32_t rank, uint32_t ticket);

bool namespace_register(const struct services *services, struct error *err);
void namespace_deregister(const struct services *services);

#endif
