/* The first message of a PMIx client, as far as the gate must know it: libpmix blocks until all
 * of it has come, and copies a credential of whatever length it states. */
#ifndef ORTED_PMI_HANDSHAKE_H
#define ORTED_PMI_HANDSHAKE_H

#include <stddef.h>
#include <stdint.h>

#define HANDSHAKE_MAX_BYTES ((size_t)128 << 10)

/* How many bytes the handshake that starts with `data` needs at least; or 0, if it is none. */
size_t handshake_size(const uint8_t *data, size_t size);

#endif
