/* Hosts the OpenPMIx server library for all jobs of this daemon.
 * The library starts, and learns of a job, only when the first client connects. */
#ifndef ORTED_PMI_HOST_H
#define ORTED_PMI_HOST_H

#include "orted/pmi/services.h"

/* Call it before any thread starts. It borrows all. */
void host_configure(const char *node_name, const char *folder, struct tree *tree,
                    struct requests *requests);
/* Lets PMIx tools find this daemon by that pid. */
void host_invite_tools(pid_t pid);

/* Also fills in the `server_env` of the job's node. */
bool host_add_job(struct services *services, struct error *err);
void host_remove_job(struct services *services, bool is_stopping);

/* First handles what clients have said by now, so that it precedes the news of the exit. */
void host_on_rank_exit(const struct services *services, uint32_t local_index);

/* Tell the job's clients on this node, also those that connect later. */
void host_tell_event(const struct services *services, const struct msg_event *event);
void host_resume(const struct services *services);
void host_tell_deaths(const struct services *services, const struct msg_deaths *deaths);

/* For each job that has clients here (0: any), calls `fn` once, later, with its ranks that wait in
 * a collective. Returns the number of those calls. */
typedef void host_fencing_fn(void *arg, uint32_t job, const struct idset *waiting);
size_t host_list_fencing(uint32_t job, host_fencing_fn *fn, void *arg);

/* Its argument is the job's services. */
modex_lookup_fn host_look_up_rank;

#endif
