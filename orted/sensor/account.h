/* One rank's processes, and the sums over them and over those that have gone.
 *
 * What a process has used passes to the one that waits for it. So the sums take each live process
 * with the children it has waited for, and add those that this daemon, or nobody, waited for. */
#ifndef ORTED_SENSOR_ACCOUNT_H
#define ORTED_SENSOR_ACCOUNT_H

#include <sys/resource.h>

#include "orted/job/reading.h"
#include "orted/job/report.h"
#include "orted/pstat.h"
#include "orted/sensor/rate.h"

struct account {
    const struct pstat_component *pstat;
    char *cgroup;  /* owned; or NULL */
    bool is_exact; /* a starter made the rank, and the end of each process is worth a reading */

    struct member *members; /* parents first */
    struct rank_use gone, use;
    uint64_t peak_virtual_size;
    uint64_t reaped_peak_rss; /* of the last that the daemon collected, as the kernel gave it */
    struct rate rate;
    bool has_news;        /* a process came or went */
    pid_t newest_pid;     /* at the last update */
    uint8_t searches_due; /* for children */
    uint8_t cgroup_skips; /* updates until it is read again */
};

void account_clear(struct account *account);

/* NULL if no rank is known to have that process. */
struct account *account_holding(pid_t pid);

/* Does nothing if it is known. */
void account_add(struct account *account, pid_t pid);
void account_add_rank(struct account *account, pid_t pid);

/* The daemon is about to collect this process. Returns false if no account has it. */
bool account_on_zombie(pid_t pid, const struct rusage *usage);

/* Reads the processes, and finds their children. `newest_pid` is the last that the kernel has
 * handed out, or 0 if that is not known. */
void account_update(struct account *account, pid_t newest_pid);

/* Adds what the last update found. `wants` has PROBE_* flags. */
void account_describe(struct account *account, uint32_t wants, struct rank_reading *reading);

/* The live process with the most CPU time, or 0. */
pid_t account_busiest(const struct account *account);

#endif
