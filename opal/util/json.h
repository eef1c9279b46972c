/* What every writer of JSON needs beside Jansson. It is inline, so only they link that library. */
#ifndef OPAL_UTIL_JSON_H
#define OPAL_UTIL_JSON_H

#include <jansson.h>
#include <stdlib.h>

#include "opal/util/alloc.h"

/* JSON has no place for bytes that are not UTF-8. NULL gives null. */
static inline json_t *json_of_text(const char *text)
{
    json_t *json = text ? json_string(text) : json_null();
    if (json)
        return json;
    char *plain = xstrdup(text);
    for (char *c = plain; *c; c++)
        if ((unsigned char)*c >= 0x80)
            *c = '?';
    json = json_string(plain);
    free(plain);
    return json;
}

static inline json_t *json_of_texts(char *const *texts, size_t count)
{
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(array, json_of_text(texts[i]));
    return array;
}

/* Prints it on one line, and releases it. Times since 1970 keep their microseconds. */
static inline void json_print(FILE *out, json_t *json)
{
    json_dumpf(json, out, JSON_REAL_PRECISION(16));
    putc('\n', out);
    json_decref(json);
}

#endif
