/* The part of the daemon that calls libpmix. It is a plugin, loaded when the first client comes,
 * because linking the library would slow down the start of every daemon. */
#ifndef ORTED_PMI_SERVER_H
#define ORTED_PMI_SERVER_H

#include "opal/event/mailbox.h"
#include "opal/mca/component.h"
#include "opal/util/idset.h"
#include "orted/pmi/services.h"

#define PMI_INTERFACE_VERSION 5
#define SERVER_NAMESPACE "orted"

typedef void fencing_fn(void *arg, const struct idset *waiting);

/* Only `start` waits: the library's thread handles calls and clients in order. */
struct pmi_component {
    struct component base;
    bool (*start)(const char *node_name, const char *folder, struct error *err);
    bool (*add_job)(const struct services *services, struct error *err);
    void (*add_remote_job)(const struct job *job);
    void (*remove_job)(const char *name);
    /* Answers through modex_supply. */
    void (*look_up_rank)(const struct services *services, uint32_t rank, uint32_t ticket);
    void (*tell_event)(const struct services *services, const struct msg_event *event);
    void (*resume)(const struct services *services);
    void (*tell_death)(const struct services *services, uint32_t rank);
    /* Calls `fn` once, later, on the loop, with the job's ranks here that wait in a collective. */
    void (*list_fencing)(const char *job_name, fencing_fn *fn, void *arg);
    /* Lets the fences go on that wait only for these ranks. */
    void (*spare_ended)(const char *job_name, const struct idset *ended);
};

/* What it calls in the daemon. The first is for any thread; the second gives NULL for a job that
 * has gone. */
void host_post(mailbox_fn *fn, void *arg);
struct services *host_find_job(const char *name);
/* These two also know the jobs that only pass through this daemon. */
struct services *host_find_any_job(const char *name);
void host_each_job(void (*fn)(void *arg, const struct services *services), void *arg);

const char *host_node_name(void);
/* `fn` gets a struct msg_census. */
void host_ask_root(struct msg_ask *ask, request_fn *fn, void *arg);

/* These jobs have met, so those that are hosted here get to know the others. */
void host_introduce(const struct job_plan *plans, size_t count);

/* Finds one of those others, and a hosted job that has met it. */
const struct job *host_find_acquaintance(const char *name, struct services **through);

#endif
