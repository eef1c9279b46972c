#include "opal/util/env.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* `name` ends at '=' or at its end. */
static char **find(const struct strv *env, const char *name)
{
    size_t length = strcspn(name, "=");
    for (size_t i = 0; i < env->count; i++)
        if (*env->items[i] == *name && strncmp(env->items[i], name, length) == 0 &&
            env->items[i][length] == '=')
            return &env->items[i];
    return NULL;
}

static void take_entry(struct strv *env, char *entry)
{
    char **slot = find(env, entry);
    if (!slot) {
        strv_take(env, entry);
        return;
    }
    free(*slot);
    *slot = entry;
}

const char *env_get(const struct strv *env, const char *name)
{
    char **slot = find(env, name);
    return slot ? *slot + strlen(name) + 1 : NULL;
}

void env_set(struct strv *env, const char *name, const char *format, ...)
{
    char *value;
    va_list args;
    va_start(args, format);
    value = must_have(vasprintf(&value, format, args) < 0 ? NULL : value);
    va_end(args);
    take_entry(env, xasprintf("%s=%s", name, value));
    free(value);
}

void env_default(struct strv *env, const char *name, const char *value)
{
    if (!find(env, name))
        strv_take(env, xasprintf("%s=%s", name, value));
}

void env_apply(struct strv *env, const struct strv *changes)
{
    for (size_t i = 0; i < changes->count; i++)
        take_entry(env, xstrdup(changes->items[i]));
}

bool env_entry_matches(const char *entry, const char *const *names)
{
    for (; *names; names++) {
        if (**names != *entry)
            continue;
        size_t length = strcspn(*names, "*");
        if (strncmp(entry, *names, length) == 0 && ((*names)[length] || entry[length] == '='))
            return true;
    }
    return false;
}
