#include "opal/net/ports.h"

#include <stdlib.h>
#include <string.h>

#include "opal/util/alloc.h"
#include "opal/util/text.h"

bool port_range_parse(const char *text, struct port_range *range)
{
    size_t length = strcspn(text, "-:");
    char *first = xstrndup(text, length);
    const char *last = text[length] ? text + length + 1 : first;
    bool ok = text_to_number(first, 1, UINT16_MAX, &range->first) &&
              text_to_number(last, range->first, UINT16_MAX, &range->last);
    free(first);
    return ok;
}
