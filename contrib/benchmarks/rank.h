/* What the benchmark's rank programs share: who they are, and the line that checks.py reads. */
#ifndef BENCH_RANK_H
#define BENCH_RANK_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static inline int rank_from_environment(void)
{
    const char *rank = getenv("PMIX_RANK");

    if (!rank)
        rank = getenv("PMI_RANK");
    if (!rank) {
        fputs("the launcher set neither PMIX_RANK nor PMI_RANK\n", stderr);
        exit(1);
    }
    return atoi(rank);
}

/* The host that local-ssh named, or "-". The parent's word counts first, because a launcher may
 * replace the rank's environment with the submitter's. */
static inline void rank_find_host(char *host, size_t size)
{
    static const char prefix[] = "BENCH_HOST=";
    char path[64];
    char *entry = NULL;
    size_t capacity = 0;

    const char *own = getenv("BENCH_HOST");
    snprintf(host, size, "%s", own ? own : "-");
    snprintf(path, sizeof(path), "/proc/%d/environ", getppid());
    FILE *file = fopen(path, "r");
    if (!file)
        return;
    while (getdelim(&entry, &capacity, '\0', file) > 0)
        if (strncmp(entry, prefix, strlen(prefix)) == 0)
            snprintf(host, size, "%s", entry + strlen(prefix));
    free(entry);
    fclose(file);
}

static inline void rank_report(long rank, long size, long value)
{
    char host[64];

    rank_find_host(host, sizeof(host));
    printf("rank=%ld size=%ld value=%ld host=%s parent=%d\n", rank, size, value, host, getppid());
    fflush(stdout);
}

#endif
