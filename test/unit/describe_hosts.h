/* Compares a host list with one line of text. */
#ifndef TEST_UNIT_DESCRIBE_HOSTS_H
#define TEST_UNIT_DESCRIBE_HOSTS_H

#include "opal/util/hostlist.h"
#include "test/unit/support.h"

/* `expected` has a word for each host: [user@]name*slots[,max=N][,port=N][,cpus=N]. */
static inline void assert_hosts(const struct hostlist *list, const char *expected)
{
    char text[1024] = "";
    FILE *out = must_have(fmemopen(text, sizeof text - 1, "w"));
    for (size_t i = 0; i < list->count; i++) {
        const struct host *host = &list->hosts[i];
        fputs(i ? " " : "", out);
        if (host->user)
            fprintf(out, "%s@", host->user);
        fprintf(out, "%s*%u", host->name, host->slots);
        if (host->max_slots)
            fprintf(out, ",max=%u", host->max_slots);
        if (host->port)
            fprintf(out, ",port=%d", host->port);
        if (host->cpus_per_slot)
            fprintf(out, ",cpus=%u", host->cpus_per_slot);
    }
    fclose(out);
    assert_string_equal(text, expected);
}

#endif
