/* What the files that call libpmix share. */
#ifndef ORTED_PMI_PMIX_LIBRARY_H
#define ORTED_PMI_PMIX_LIBRARY_H

#include <pmix.h>
#include <pmix_server.h>

#include "orted/pmi/server.h"

extern pmix_server_module_t upcalls;
void upcalls_fetch_local_data(const struct services *services, uint32_t rank, uint32_t ticket);

bool namespace_register(const struct services *services, struct error *err);
void namespace_register_remote(const struct job *job);
void namespace_deregister(const char *name);

pmix_status_t jobs_on_spawn(const pmix_proc_t *caller, const pmix_info_t *info, size_t count,
                            const pmix_app_t *apps, size_t app_count, pmix_spawn_cbfunc_t done,
                            void *arg);
pmix_status_t jobs_on_connect(const pmix_proc_t *procs, size_t count, const pmix_info_t *info,
                              size_t info_count, pmix_op_cbfunc_t done, void *arg);
pmix_status_t jobs_on_disconnect(const pmix_proc_t *procs, size_t count, const pmix_info_t *info,
                                 size_t info_count, pmix_op_cbfunc_t done, void *arg);
pmix_status_t jobs_on_fence(const pmix_proc_t *procs, size_t count, const pmix_info_t *info,
                            size_t info_count, struct dss_bytes data, pmix_modex_cbfunc_t done,
                            void *arg);

pmix_status_t events_on_notify(pmix_status_t code, const pmix_proc_t *source,
                               pmix_data_range_t range, pmix_info_t *info, size_t count,
                               pmix_op_cbfunc_t done, void *arg);
void events_watch_heartbeats(void);
void events_deliver(const struct services *services, const struct msg_event *event);
void events_release(const struct services *services);
void events_deliver_death(const struct services *services, uint32_t rank);

pmix_status_t publish_on_publish(const pmix_proc_t *proc, const pmix_info_t *info, size_t count,
                                 pmix_op_cbfunc_t done, void *arg);
pmix_status_t publish_on_lookup(const pmix_proc_t *proc, char **keys, const pmix_info_t *info,
                                size_t count, pmix_lookup_cbfunc_t done, void *arg);
pmix_status_t publish_on_unpublish(const pmix_proc_t *proc, char **keys, const pmix_info_t *info,
                                   size_t count, pmix_op_cbfunc_t done, void *arg);

pmix_status_t groups_on_group(pmix_group_operation_t operation, char *name,
                              const pmix_proc_t *members, size_t member_count,
                              const pmix_info_t *info, size_t count, pmix_info_cbfunc_t done,
                              void *arg);
pmix_status_t control_on_job_control(const pmix_proc_t *sender, const pmix_proc_t *targets,
                                     size_t target_count, const pmix_info_t *info, size_t count,
                                     pmix_info_cbfunc_t done, void *arg);
pmix_status_t query_on_query(pmix_proc_t *proc, pmix_query_t *queries, size_t count,
                             pmix_info_cbfunc_t done, void *arg);

struct topic {
    const char *key;
    bool is_local;  /* it needs no census */
    uint32_t wants; /* of one job's ranks; 0: it is not about one job */
    void (*answer)(const struct msg_census *census, pmix_value_t *value);
};
/* NULL if it is not supported. */
const struct topic *topic_find(const char *key);

void tools_on_connected(pmix_info_t *info, size_t count, pmix_tool_connection_cbfunc_t done,
                        void *arg);

/* The callbacks for lookups, queries and job control are safe on no other thread. */
void run_on_library_thread(pmix_op_cbfunc_t fn, void *arg);

/* NULL, `fallback` and 0 stand for a key that is missing. */
const pmix_value_t *info_find(const pmix_info_t *info, size_t count, const char *key);
int info_number(const pmix_info_t *info, size_t count, const char *key, int fallback);
double info_timeout(const pmix_info_t *info, size_t count);
bool info_flag(const pmix_info_t *info, size_t count, const char *key);

/* Whether the library has lost one of the local participants of a collective. */
bool info_lacks_a_client(const pmix_info_t *info, size_t count);

pmix_status_t request_status(enum request_end end);

/* Lists the ranks of one job in ascending order; or none, for the whole job. */
pmix_status_t procs_to_ranks(const pmix_proc_t *procs, size_t count, struct msg_collective *part);

/* The caller owns what each gives. */
bool value_pack(const pmix_value_t *value, struct dss_bytes *bytes);
bool value_unpack(const struct dss_bytes *bytes, pmix_value_t *value);

/* Without a callback, a call of the library would block. */
static inline void ignore_result(pmix_status_t status, void *arg)
{
}

#endif
