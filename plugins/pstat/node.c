#include "plugins/pstat/node.h"

#include <stdlib.h>
#include <string.h>

#include "opal/proc/procfs.h"
#include "opal/util/files.h"
#include "opal/util/strv.h"
#include "opal/util/text.h"

#define PORT_DATA_UNIT 4 /* bytes */

/* Adds a zeroed element to an array, and gives its address. */
#define APPEND(items, count)                                       \
    ((items) = xreallocarray(items, (count) + 1, sizeof *(items)), \
     memset(&(items)[(count)++], 0, sizeof *(items)))

static void take_columns(char *const *words, uint64_t *const *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        *values[i] = strtoull(words[i], NULL, 10);
}

static void add_disk(struct dss_node_stats *node, const struct strv *words)
{
    if (words->count < 14)
        return;
    struct dss_disk_stats *disk = APPEND(node->disks, node->disk_count);
    uint64_t *const columns[] = {
        &disk->reads,           &disk->reads_merged,  &disk->sectors_read,    &disk->read_ms,
        &disk->writes,          &disk->writes_merged, &disk->sectors_written, &disk->write_ms,
        &disk->ios_in_progress, &disk->io_ms,         &disk->weighted_io_ms};
    disk->name = xstrdup(words->items[2]);
    take_columns(words->items + 3, columns, ARRAY_LEN(columns));
}

static void add_interface(struct dss_node_stats *node, const struct strv *words)
{
    if (words->count < 17 || strchr(words->items[1], '|'))
        return;
    struct dss_interface_stats *each = APPEND(node->interfaces, node->interface_count);
    uint64_t *const received[] = {&each->received_bytes, &each->received_packets,
                                  &each->receive_errors};
    uint64_t *const sent[] = {&each->sent_bytes, &each->sent_packets, &each->send_errors};
    each->name = xstrdup(words->items[0]);
    take_columns(words->items + 1, received, ARRAY_LEN(received));
    take_columns(words->items + 9, sent, ARRAY_LEN(sent));
}

typedef void row_fn(struct dss_node_stats *node, const struct strv *words);

/* Takes over `text`, which may be NULL. */
static void add_rows(struct dss_node_stats *node, char *text, const char *separators, row_fn *add)
{
    for (char *rest = text; rest;) {
        struct strv words = {0};
        strv_split(&words, strsep(&rest, "\n"), separators);
        add(node, &words);
        strv_clear(&words);
    }
    free(text);
}

static bool counts_traffic(const char *name)
{
    return strcmp(name, "port_xmit_wait") == 0 || text_starts_with(name, "unicast_") ||
           text_starts_with(name, "multicast_");
}

static void add_port_counter(struct dss_port_stats *port, const char *name, uint64_t value)
{
    if (strcmp(name, "port_rcv_data") == 0) {
        port->received_bytes = value * PORT_DATA_UNIT;
    } else if (strcmp(name, "port_xmit_data") == 0) {
        port->sent_bytes = value * PORT_DATA_UNIT;
    } else if (strcmp(name, "port_rcv_packets") == 0) {
        port->received_packets = value;
    } else if (strcmp(name, "port_xmit_packets") == 0) {
        port->sent_packets = value;
    } else if (!counts_traffic(name)) {
        struct dss_counter *error = APPEND(port->errors, port->error_count);
        *error = (struct dss_counter){xstrdup(name), value};
    }
}

/* `folder` ends with DEVICE/ports/NUMBER/counters. */
static void add_port(struct dss_node_stats *node, const char *folder)
{
    struct strv parts = {0}, files = {0};
    strv_split(&parts, folder, "/");
    folder_list_matches(folder, "*", &files);
    struct dss_port_stats *port = APPEND(node->ports, node->port_count);
    port->device = xstrdup(parts.items[parts.count - 4]);
    port->port = (uint32_t)strtoul(parts.items[parts.count - 2], NULL, 10);
    for (size_t i = 0; i < files.count; i++) {
        char *text = procfs_read("%s", files.items[i]), *end = text;
        uint64_t value = text ? strtoull(text, &end, 10) : 0;
        if (end != text) /* a device without that counter says "N/A" */
            add_port_counter(port, basename(files.items[i]), value);
        free(text);
    }
    strv_clear(&files);
    strv_clear(&parts);
}

void pstat_read_node_below(const char *root, struct dss_node_stats *node)
{
    char *loads = procfs_read("%s/proc/loadavg", root);
    procfs_parse_loadavg(loads, node);
    free(loads);
    char *memory = procfs_read("%s/proc/meminfo", root);
    procfs_parse_meminfo(memory, node);
    free(memory);
    add_rows(node, procfs_read("%s/proc/diskstats", root), " ", add_disk);
    add_rows(node, procfs_read("%s/proc/net/dev", root), " :", add_interface);

    struct strv ports = {0};
    folder_list_matches(root, "sys/class/infiniband/*/ports/*/counters", &ports);
    for (size_t i = 0; i < ports.count; i++)
        add_port(node, ports.items[i]);
    strv_clear(&ports);
}
