/* Debuggers and other PMIx tools. The gate has let in only those of the daemon's own user. */
#include <string.h>

#include "orted/pmi/pmix/internals.h"

#define TOOL_PREFIX SERVER_NAMESPACE "-tool-"

/* The library does not say when a tool leaves, and would keep some 50 kB for each. */
static void forget_departed(void)
{
    struct strv names = {0};
    internals_list_departed(TOOL_PREFIX, &names);
    for (size_t i = 0; i < names.count; i++)
        namespace_deregister(names.items[i]);
    strv_clear(&names);
}

void tools_on_connected(pmix_info_t *info, size_t count, pmix_tool_connection_cbfunc_t done,
                        void *arg)
{
    static unsigned tools;
    const pmix_value_t *name = info_find(info, count, PMIX_NSPACE);
    const pmix_value_t *rank = info_find(info, count, PMIX_RANK);
    pmix_proc_t tool = {.rank = rank ? rank->data.rank : 0};
    if (name && name->type == PMIX_STRING && name->data.string)
        snprintf(tool.nspace, sizeof tool.nspace, "%s", name->data.string);
    else
        snprintf(tool.nspace, sizeof tool.nspace, TOOL_PREFIX "%u", ++tools);
    forget_departed();
    done(PMIX_SUCCESS, &tool, arg);
}
