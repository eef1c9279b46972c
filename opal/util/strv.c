#include "opal/util/strv.h"

#include <stdlib.h>
#include <string.h>

#include "opal/util/alloc.h"

void strv_take(struct strv *list, char *text)
{
    /* Rounding up makes most of these calls find that the block is large enough. */
    size_t room = 8;
    while (room < list->count + 2)
        room *= 2;
    list->items = xreallocarray(list->items, room, sizeof *list->items);
    list->items[list->count++] = text;
    list->items[list->count] = NULL;
}

void strv_add(struct strv *list, const char *text)
{
    strv_take(list, xstrdup(text));
}

void strv_add_all(struct strv *list, const struct strv *more)
{
    for (size_t i = 0; i < more->count; i++)
        strv_add(list, more->items[i]);
}

void strv_split(struct strv *list, const char *text, const char *separators)
{
    while (*(text += strspn(text, separators))) {
        size_t length = strcspn(text, separators);
        strv_take(list, xstrndup(text, length));
        text += length;
    }
}

char *strv_join(const struct strv *list, const char *separator)
{
    size_t size = 1;
    for (size_t i = 0; i < list->count; i++)
        size += strlen(list->items[i]) + strlen(separator);
    char *joined = xcalloc(size, 1);
    char *end = joined;
    for (size_t i = 0; i < list->count; i++)
        end = stpcpy(stpcpy(end, i ? separator : ""), list->items[i]);
    return joined;
}

bool strv_contains(const struct strv *list, const char *text)
{
    for (size_t i = 0; i < list->count; i++)
        if (strcmp(list->items[i], text) == 0)
            return true;
    return false;
}

void strv_clear(struct strv *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->items[i]);
    free(list->items);
    *list = (struct strv){0};
}
