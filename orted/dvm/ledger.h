/* Which slots, CPUs and GPUs of a DVM its running jobs hold. */
#ifndef ORTED_DVM_LEDGER_H
#define ORTED_DVM_LEDGER_H

#include "orted/dvm/planner.h"

/* Each array is by host. */
struct ledger {
    struct cluster *cluster;
    struct load *loads;
    struct holding *busy;
    uint64_t free_slots;
    /* The same with no job running. */
    struct load *idle_loads;
    struct holding *idle_busy;
};

/* What one job holds. */
struct lease {
    struct lease_item *items;
    size_t count;
};

/* Gives each host that has no count one slot for each core. The hardware must be known. */
void ledger_init(struct ledger *ledger, struct cluster *cluster);
void ledger_clear(struct ledger *ledger);
void ledger_lose_host(struct ledger *ledger, uint32_t host);

/* Places the job as if no other ran. That fixes its size. */
bool ledger_could_fit(const struct ledger *ledger, struct planner *planner, struct error *err);

/* Places it among the running jobs, and holds what it needs. False if it must wait. */
bool ledger_take(struct ledger *ledger, struct planner *planner, struct lease *lease);

/* Tells each node what to keep clear of, so that it binds the ranks as the root did. */
void lease_add_to_plan(const struct lease *lease, const struct hosts *hosts, struct job_plan *plan);

/* Accepts an empty lease. */
void ledger_give_back(struct ledger *ledger, struct lease *lease);

#endif
