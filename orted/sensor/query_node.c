/* The queries about the node as a whole. */
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <time.h>

#include "opal/proc/procfs.h"
#include "orted/sensor/query_parts.h"

static char *read_file(const char *path, struct error *err)
{
    char *text = procfs_read("%s", path);
    if (!text)
        error_errno(err, QUERY_FAILED "%s", path);
    return text;
}

char *query_ncpus(const struct query *query, struct error *err)
{
    char *text = read_file("/proc/cpuinfo", err);
    if (!text)
        return NULL;
    int count = 0;
    for (const char *at = text; (at = strstr(at, "processor")); at++)
        count += at == text || at[-1] == '\n';
    free(text);
    return xasprintf("%d", count);
}

static char *format_memory(const char *memory, const char *swap, struct error *err)
{
    char *text = read_file("/proc/meminfo", err);
    if (!text)
        return NULL;
    uint64_t bytes = procfs_field(text, memory) + (swap ? procfs_field(text, swap) : 0);
    free(text);
    return query_format_size(bytes);
}

char *query_physmem(const struct query *query, struct error *err)
{
    return format_memory("MemTotal", NULL, err);
}

char *query_totmem(const struct query *query, struct error *err)
{
    return format_memory("MemTotal", "SwapTotal", err);
}

char *query_availmem(const struct query *query, struct error *err)
{
    return format_memory("MemFree", "SwapFree", err);
}

char *query_loadave(const struct query *query, struct error *err)
{
    struct dss_node_stats node;
    char *text = read_file("/proc/loadavg", err);
    bool ok = text && (procfs_parse_loadavg(text, &node) ||
                       error_set(err, QUERY_FAILED "/proc/loadavg has an unknown format"));
    free(text);
    return ok ? xasprintf("%.2f", node.load1) : NULL;
}

/* A host without such devices has been idle since it booted. */
char *query_idletime(const struct query *query, struct error *err)
{
    glob_t found;
    time_t now = time(NULL), idle = (time_t)procfs_uptime();
    bool has_any = glob("/dev/{tty?*,mouse,kbd,input/*}", GLOB_BRACE, NULL, &found) == 0;
    for (size_t i = 0; has_any && i < found.gl_pathc; i++) {
        struct stat device;
        if (stat(found.gl_pathv[i], &device) == 0 && S_ISCHR(device.st_mode))
            idle = MIN(idle, now - device.st_atime);
    }
    globfree(&found);
    return xasprintf("%ld", (long)MAX(idle, 0));
}
