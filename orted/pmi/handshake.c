#include "orted/pmi/handshake.h"

#include <arpa/inet.h>
#include <stdbool.h>
#include <string.h>

/* In the host's byte order, in every version since 2. */
struct header {
    int32_t peer;
    uint32_t tag;
    uint32_t body_size;
#if SIZE_MAX > UINT32_MAX
    uint32_t padding;
#endif
};

/* The body starts with the name of a security module, and the length of a credential. */
static bool holds_its_credential(const uint8_t *body, size_t size)
{
    uint32_t length;
    size_t start = strnlen((const char *)body, size) + 1 + sizeof length;
    if (start > size)
        return false;
    memcpy(&length, body + start - sizeof length, sizeof length);
    return ntohl(length) < size - start;
}

size_t handshake_size(const uint8_t *data, size_t size)
{
    struct header header;
    if (size < sizeof header)
        return sizeof header;
    memcpy(&header, data, sizeof header);
    if (header.peer != -1 || header.tag != UINT32_MAX ||
        header.body_size > HANDSHAKE_MAX_BYTES - sizeof header)
        return 0;
    size_t whole = sizeof header + header.body_size;
    return size < whole || holds_its_credential(data + sizeof header, header.body_size) ? whole : 0;
}
