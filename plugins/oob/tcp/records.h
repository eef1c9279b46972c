/* A link's stream over a TLS connection whose handshake is done. */
#ifndef PLUGINS_OOB_TCP_RECORDS_H
#define PLUGINS_OOB_TCP_RECORDS_H

#include <openssl/ssl.h>

#include "opal/net/link.h"

/* Call it before the handshake. */
void records_prepare(SSL *ssl);

/* Takes over both. */
struct stream records_open(SSL *ssl, int fd);

#endif
