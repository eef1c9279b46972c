/* Links daemons over TCP. It is a plugin, so that other runs do not pay for loading OpenSSL.
 * An address is "host port", both numeric. */
#ifndef PLUGINS_OOB_TCP_TCP_H
#define PLUGINS_OOB_TCP_TCP_H

#include "orted/oob.h"

/* Honours the parameters `iface` (else `oob_tcp_iface`) and `port_range`. */
bool tcp_listen(const struct oob_endpoint *endpoint, struct strv *addresses, struct error *err);
void tcp_connect(const struct oob_endpoint *endpoint, const struct strv *addresses, double timeout);

#endif
