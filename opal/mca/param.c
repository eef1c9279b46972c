#include "opal/mca/param.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <uthash.h>

#include "opal/util/env.h"
#include "opal/util/text.h"
#include "opal/util/textfile.h"

#define VARIABLE_PREFIX "ORTED_"

struct param {
    char *name;
    char *value;
    enum param_source source;
    UT_hash_handle hh;
};

static struct param *params;
static const struct strv *overlay;

static struct param *find(const char *name)
{
    struct param *param;
    HASH_FIND_STR(params, name, param);
    return param;
}

static void store(const char *name, const char *value, enum param_source source)
{
    struct param *param = find(name);
    if (!param) {
        param = xcalloc(1, sizeof *param);
        param->name = xstrdup(name);
        HASH_ADD_KEYPTR(hh, params, param->name, strlen(name), param);
    }
    if (source >= param->source) {
        free(param->value);
        param->value = xstrdup(value);
        param->source = source;
    }
}

bool param_set(const char *name, const char *value, enum param_source source, param_check_fn *check,
               struct error *err)
{
    char *plain = xstrdup(name);
    for (char *c = plain; *c; c++)
        *c = (char)(*c == '-' ? '_' : tolower((unsigned char)*c));
    bool ok = !check || check(plain, value, source, err);
    if (ok)
        store(plain, value, source);
    free(plain);
    return ok;
}

struct origin {
    enum param_source source;
    param_check_fn *check;
};

static bool set_pair(void *arg, char *pair, struct error *err)
{
    const struct origin *origin = arg;
    char *equals = strchr(pair, '=');
    if (!equals)
        return error_set(err, "expected name = value, not \"%s\"", pair);
    *equals = '\0';
    return param_set(text_trim(pair), text_trim(equals + 1), origin->source, origin->check, err);
}

static bool set_pair_copy(const char *pair, struct origin origin, struct error *err)
{
    char *copy = xstrdup(pair);
    bool ok = set_pair(&origin, copy, err);
    free(copy);
    return ok;
}

bool param_read_file(const char *path, enum param_source source, param_check_fn *check,
                     struct error *err)
{
    struct origin origin = {source, check};
    return access(path, F_OK) < 0 || textfile_read(path, set_pair, &origin, err);
}

bool param_read_environment(param_check_fn *check, struct error *err)
{
    for (char **entry = environ; *entry; entry++) {
        struct error cause;
        if (text_starts_with(*entry, VARIABLE_PREFIX) &&
            !set_pair_copy(*entry + strlen(VARIABLE_PREFIX),
                           (struct origin){PARAM_ENVIRONMENT, check}, &cause))
            return error_set(err, "%.*s: %s", (int)strcspn(*entry, "="), *entry, cause.text);
    }
    return true;
}

const char *param_get(const char *name, const char *fallback)
{
    const struct param *param = find(name);
    const char *value = overlay ? env_get(overlay, name) : NULL;
    if (!value && param)
        value = param->value;
    return value && *value ? value : fallback;
}

void param_overlay(const struct strv *pairs)
{
    overlay = pairs;
}

const char *param_origin(const char *name)
{
    static const char *const origins[] = {"site file", "user file", "environment", "command line"};
    const struct param *param = find(name);
    return param && *param->value ? origins[param->source] : "default";
}

bool param_was_typed(const char *name)
{
    const struct param *param = find(name);
    return param && *param->value && param->source == PARAM_COMMAND_LINE;
}

void param_unset(const char *name)
{
    struct param *param = find(name);
    if (param)
        *param->value = '\0';
}

bool param_is_weaker(const char *name, const char *other)
{
    return param_get(name, NULL) && param_get(other, NULL) &&
           find(name)->source < find(other)->source;
}

void param_export(struct strv *pairs)
{
    for (const struct param *param = params; param; param = param->hh.next)
        strv_take(pairs, xasprintf("%s=%s", param->name, param->value));
}

void param_import(const struct strv *pairs)
{
    for (size_t i = 0; i < pairs->count; i++)
        set_pair_copy(pairs->items[i], (struct origin){PARAM_COMMAND_LINE, NULL}, NULL);
}
