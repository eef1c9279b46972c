/* The port on which PMIx clients connect. The daemon owns it, and not libpmix, for three reasons:
 *
 * - libpmix believes the uid that a peer states. The gate asks the kernel.
 * - libpmix reads a handshake with a blocking call. The gate passes on only whole ones.
 * - The library need not start until the first client comes, and many jobs have none.
 *
 * libpmix has no hook for its listener, so gate.c defines listen, accept, send and writev, which
 * the dynamic linker then gives to the library in place of the C library's. */
#ifndef ORTED_PMI_GATE_H
#define ORTED_PMI_GATE_H

#include <stddef.h>

#include "opal/util/error.h"

/* What a client says first. It names the client's job. */
struct handshake_bytes {
    const void *data;
    size_t size;
};

struct gate_handlers {
    /* A client is about to be passed on. Returns whether the library is ready for it. */
    bool (*on_client)(const struct handshake_bytes *handshake);
    /* A client, or with NULL an unknown one, cannot be let in. Returns whether that ends a job; no
     * other is then let in until gate_resume. */
    bool (*on_failure)(const struct handshake_bytes *handshake, const char *text);
};

/* Listens on loopback, and returns the address as libpmix writes it, which the caller frees; or
 * NULL. There is one gate, and it lasts as long as the process. */
char *gate_open(const struct gate_handlers *handlers, struct error *err);

void gate_resume(void);

/* Put these around the start of the library. The first says whether it will find the descriptors
 * that it needs, and the second whether it listens through us. */
bool gate_expect_library(void);
bool gate_has_library(void);

/* Call it on the library's thread, before it sends to clients. */
void gate_mark_library_thread(void);

#endif
