#include <stdlib.h>

#include "opal/dss/internal.h"
#include "opal/util/log.h"

static const struct dss_type_info **registered;
static size_t registered_count;

const struct dss_type_info *dss_find_type(dss_type id)
{
    if (id < DSS_FIRST_REGISTERED)
        return dss_builtin_type(id);
    for (size_t i = 0; i < registered_count; i++) {
        if (registered[i]->id == id)
            return registered[i];
    }
    return NULL;
}

const struct dss_type_info *dss_check_type(dss_type id, struct error *err)
{
    const struct dss_type_info *type = dss_find_type(id);
    if (!type)
        error_set(err, "data type %u is not known", id);
    return type;
}

const struct dss_type_info *dss_require_type(dss_type id)
{
    const struct dss_type_info *type = dss_find_type(id);
    if (!type) {
        log_error("data type %u was used before it was registered", id);
        abort();
    }
    return type;
}

static bool is_complete(const struct dss_type_info *type)
{
    const struct dss_methods *methods = type->methods;
    if (!type->name || !type->size || !methods)
        return false;
    if (methods == &dss_record_methods)
        return type->record && type->record->size == type->size;
    return methods->pack && methods->unpack && methods->compare && methods->print &&
           !methods->copy == !methods->free;
}

bool dss_register(const struct dss_type_info *type, struct error *err)
{
    if (!is_complete(type))
        return error_set(err, "cannot register data type %u: its name, size or methods are missing",
                         type->id);
    const struct dss_type_info *holder = dss_find_type(type->id);
    if (holder)
        return error_set(err, "cannot register data type %s: id %u belongs to %s", type->name,
                         type->id, holder->name);
    if (type->id < DSS_FIRST_REGISTERED || type->id > DSS_LAST_PLUGIN_TYPE)
        return error_set(err, "cannot register data type %s: id %u is reserved; use %d to %d",
                         type->name, type->id, DSS_FIRST_PLUGIN_TYPE, DSS_LAST_PLUGIN_TYPE);
    registered = xreallocarray(registered, registered_count + 1, sizeof(struct dss_type_info *));
    registered[registered_count++] = type;
    return true;
}

struct dss_tag_name dss_tag_name(dss_type tag)
{
    struct dss_tag_name name;
    dss_type id = tag & (DSS_TAG_ARRAY - 1);
    const char *suffix = tag == id ? "" : " array";
    const struct dss_type_info *type = dss_find_type(id);
    if (type || id == DSS_TAG_RECORD)
        snprintf(name.text, sizeof name.text, "%s%s", type ? type->name : "record", suffix);
    else
        snprintf(name.text, sizeof name.text, "type %u%s", id, suffix);
    return name;
}
