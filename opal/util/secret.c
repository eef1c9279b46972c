#include "opal/util/secret.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "opal/util/log.h"

void secret_fill(void *secret, size_t size)
{
    if (getentropy(secret, size) < 0) {
        log_error("cannot get random bytes: %s", strerror(errno));
        abort();
    }
}
