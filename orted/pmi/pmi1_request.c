#include "orted/pmi/pmi1_request.h"

#include <stdbool.h>
#include <string.h>

/* These come last on their line, and may hold spaces. */
static bool takes_rest_of_line(const char *key)
{
    return strcmp(key, "value") == 0 || strcmp(key, "message") == 0;
}

void pmi1_request_parse(struct pmi1_request *request, char *line)
{
    request->count = 0;
    while (line && request->count < PMI1_MAX_FIELDS) {
        char *key = line;
        char *end = line + strcspn(line, "= ");
        char separator = *end;
        *end = '\0';
        line = separator ? end + 1 : NULL;
        if (separator != '=')
            continue;
        request->fields[request->count].key = key;
        request->fields[request->count++].value = strsep(&line, takes_rest_of_line(key) ? "" : " ");
    }
}

const char *pmi1_request_get(const struct pmi1_request *request, const char *key)
{
    for (size_t i = 0; i < request->count; i++)
        if (strcmp(request->fields[i].key, key) == 0)
            return request->fields[i].value;
    return "";
}
