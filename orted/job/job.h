/* A job that has been placed. It never changes, so every service may read it. */
#ifndef ORTED_JOB_JOB_H
#define ORTED_JOB_JOB_H

#include "opal/util/hostlist.h"
#include "orted/job/map.h"
#include "orted/job/spec.h"

#define NO_NODE UINT32_MAX

/* What the submitter's stdio is, which shapes those of the ranks. */
struct stdio_plan {
    bool is_terminal; /* stdout is, so the ranks get one too, and C buffers by lines */
    bool is_one_file; /* it and stderr are one file, so their lines must not mix either */
    bool can_answer;  /* stdin is no file, so someone may be waiting for a prompt */
    bool is_copied;   /* stdin is a terminal, in whose session no rank is */
};

/* What the root decided. It travels to every daemon of the job. */
struct job_plan {
    uint32_t id;
    char *name; /* the PMIx namespace and the PMI-1 store; unguessable */
    struct job_spec spec;
    struct map map;
    struct strv cpu_lists; /* by rank, as far as a rank file gave any */
    /* By node, in a DVM: the lists of what other jobs hold there. */
    struct strv busy_cpus, busy_gpus;
    char *topology; /* as XML, if one is assumed for every node */
    uint32_t universe_size;
    struct stdio_plan stdio;
    bool nodes_share_host;
    bool has_fabric;
    bool shares_topology;         /* ranks get the node's from the daemon, and do not discover it */
    bool yield_is_chosen;         /* the user has told Open MPI whether to yield when idle */
    struct strv hints;            /* variables for the ranks, unless the user set them */
    struct strv folder_variables; /* variables that get the node's private folder */
};

extern const struct dss_record job_plan_record;

struct job {
    struct job_plan plan;
    uint32_t size;
    uint32_t *node_of;        /* by rank */
    const struct host *hosts; /* by daemon; borrowed */
    uint32_t node;            /* this daemon's, or NO_NODE */
    uint32_t *local;          /* the ranks on it, in order */
    uint32_t local_count;
};

/* Takes over what `plan` owns. `self` is this daemon. Fails if the plan contradicts itself. */
struct job *job_create(struct job_plan *plan, const struct host *hosts, size_t host_count,
                       uint32_t self, struct error *err);
void job_destroy(struct job *job);

uint32_t job_app_of(const struct job *job, uint32_t rank);
uint32_t job_daemon_of(const struct job *job, uint32_t rank);
const char *job_node_name(const struct job *job, uint32_t node);

/* Where the rank stands in `local`; false if it is on another node. */
bool job_find_local(const struct job *job, uint32_t rank, uint32_t *index);

#endif
