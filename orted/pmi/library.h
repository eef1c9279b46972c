/* What the files that call libpmix share. */
#ifndef ORTED_PMI_LIBRARY_H
#define ORTED_PMI_LIBRARY_H

#include <pmix.h>
#include <pmix_server.h>

#include "opal/event/mailbox.h"
#include "orted/pmi/services.h"

/* upcalls.c */
extern pmix_server_module_t upcalls;
void upcalls_fetch_local_data(const struct services *services, uint32_t rank, uint32_t ticket);

/* namespace.c. Neither waits: the library's thread handles calls and clients in order. */
bool namespace_register(const struct services *services, struct error *err);
void namespace_deregister(const struct services *services);

/* host.c. The first is for any thread; the second gives NULL for a job that has gone. */
void host_post(mailbox_fn *fn, void *arg);
struct services *host_find_job(const char *name);

#endif
