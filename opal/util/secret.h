/* Bytes that nobody can guess. */
#ifndef OPAL_UTIL_SECRET_H
#define OPAL_UTIL_SECRET_H

#include <stddef.h>

/* Up to 256 of them. Where the kernel gives none it aborts, since a known key would let anyone in.
 */
void secret_fill(void *secret, size_t size);

#endif
