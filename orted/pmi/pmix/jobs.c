/* The upcalls that concern several jobs: spawn, connect, disconnect, and fences across jobs. */
#include <stdlib.h>

#include "orted/pmi/pmix/library.h"

struct spawning {
    pmix_proc_t caller;
    struct msg_spawn request;
    pmix_spawn_cbfunc_t done;
    void *arg;
};

static void on_spawned(void *arg, enum request_end end, void *reply)
{
    struct spawning *spawning = arg;
    const struct msg_kin_answer *answer = reply;
    pmix_proc_t child = {0};
    if (answer)
        PMIX_LOAD_PROCID(&child, answer->name, 0);
    spawning->done(answer ? PMIX_SUCCESS : PMIX_ERR_JOB_FAILED_TO_LAUNCH, child.nspace,
                   spawning->arg);
    message_free(MSG_SPAWN, &spawning->request);
    free(spawning);
}

static void ask_to_spawn(void *arg)
{
    struct spawning *spawning = arg;
    struct services *services = host_find_job(spawning->caller.nspace);
    if (services)
        kin_spawn(&services->kin, spawning->request, on_spawned, spawning);
    else
        on_spawned(spawning, REQUEST_UNREACHABLE, NULL);
}

/* A directive of the program wins over one of the job. */
static char *directive(const pmix_app_t *app, const pmix_info_t *info, size_t count,
                       const char *key)
{
    const pmix_value_t *value = info_find(app->info, app->ninfo, key);
    if (!value)
        value = info_find(info, count, key);
    return value && value->type == PMIX_STRING ? xstrdup(value->data.string) : NULL;
}

static bool is_supported(const pmix_app_t *app, const pmix_info_t *info, size_t count)
{
    static const char *const refused[] = {PMIX_HOSTFILE, PMIX_ADD_HOST, PMIX_ADD_HOSTFILE,
                                          PMIX_PRELOAD_FILES};
    for (size_t i = 0; i < ARRAY_LEN(refused); i++)
        if (info_find(app->info, app->ninfo, refused[i]) || info_find(info, count, refused[i]))
            return false;
    return app->cmd && app->maxprocs > 0;
}

static struct app convert_app(const pmix_app_t *given, const pmix_info_t *info, size_t count)
{
    struct app app = {.count = (uint32_t)given->maxprocs,
                      .folder = directive(given, info, count, PMIX_WDIR),
                      .wishes = {.hosts = directive(given, info, count, PMIX_HOST),
                                 .map_by = directive(given, info, count, PMIX_MAPBY),
                                 .rank_by = directive(given, info, count, PMIX_RANKBY),
                                 .bind_to = directive(given, info, count, PMIX_BINDTO)}};
    if (!app.folder)
        app.folder = xstrdup(given->cwd);
    strv_add(&app.argv, given->cmd);
    for (size_t i = 1; given->argv && given->argv[0] && given->argv[i]; i++)
        strv_add(&app.argv, given->argv[i]);
    for (char **entry = given->env; entry && *entry; entry++)
        strv_add(&app.env, *entry);
    return app;
}

pmix_status_t jobs_on_spawn(const pmix_proc_t *caller, const pmix_info_t *info, size_t count,
                            const pmix_app_t *apps, size_t app_count, pmix_spawn_cbfunc_t done,
                            void *arg)
{
    for (size_t i = 0; i < app_count; i++)
        if (!is_supported(&apps[i], info, count))
            return PMIX_ERR_NOT_SUPPORTED;
    struct spawning *spawning = xmalloc(sizeof *spawning);
    *spawning = (struct spawning){*caller, {.rank = caller->rank}, done, arg};
    struct job_spec *spec = &spawning->request.spec;
    spec->apps = xcalloc(app_count, sizeof *spec->apps);
    for (; spec->app_count < app_count; spec->app_count++)
        spec->apps[spec->app_count] = convert_app(&apps[spec->app_count], info, count);
    host_post(ask_to_spawn, spawning);
    return PMIX_SUCCESS;
}

struct attendance {
    struct msg_meet request;
    pmix_op_cbfunc_t on_status; /* one of the two */
    pmix_modex_cbfunc_t on_data;
    void *arg;
};

static void on_met(void *arg, enum request_end end, void *reply)
{
    struct attendance *attendance = arg;
    const struct msg_kin_answer *answer = reply;
    pmix_status_t status = request_status(end);
    if (answer)
        host_introduce(answer->plans, answer->plan_count);
    size_t size = answer ? answer->data.size : 0;
    char *copy = attendance->on_data && size ? xmemdup(answer->data.data, size) : NULL;
    if (attendance->on_data)
        attendance->on_data(status, copy, size, attendance->arg, free, copy);
    else
        attendance->on_status(status, attendance->arg);
    message_free(MSG_MEET, &attendance->request);
    free(attendance);
}

static void ask_to_meet(void *arg)
{
    struct attendance *attendance = arg;
    struct services *services = NULL;
    for (size_t i = 0; i < attendance->request.jobs.count && !services; i++)
        services = host_find_job(attendance->request.jobs.items[i]);
    if (services)
        kin_meet(&services->kin, attendance->request, on_met, attendance);
    else
        on_met(attendance, REQUEST_UNREACHABLE, NULL);
}

static pmix_status_t attend(struct attendance attendance, const pmix_proc_t *procs, size_t count,
                            const pmix_info_t *info, size_t info_count)
{
    struct msg_meet *request = &attendance.request;
    request->timeout = info_timeout(info, info_count);
    request->ranks = xcalloc(count, sizeof *request->ranks);
    request->rank_count = count;
    for (size_t i = 0; i < count; i++) {
        strv_add(&request->jobs, procs[i].nspace);
        request->ranks[i] = procs[i].rank == PMIX_RANK_WILDCARD ? EVERY_RANK : procs[i].rank;
    }
    host_post(ask_to_meet, xmemdup(&attendance, sizeof attendance));
    return PMIX_SUCCESS;
}

pmix_status_t jobs_on_connect(const pmix_proc_t *procs, size_t count, const pmix_info_t *info,
                              size_t info_count, pmix_op_cbfunc_t done, void *arg)
{
    return attend((struct attendance){{.kind = MEET_CONNECT}, done, NULL, arg}, procs, count, info,
                  info_count);
}

pmix_status_t jobs_on_disconnect(const pmix_proc_t *procs, size_t count, const pmix_info_t *info,
                                 size_t info_count, pmix_op_cbfunc_t done, void *arg)
{
    return attend((struct attendance){{.kind = MEET_DISCONNECT}, done, NULL, arg}, procs, count,
                  info, info_count);
}

pmix_status_t jobs_on_fence(const pmix_proc_t *procs, size_t count, const pmix_info_t *info,
                            size_t info_count, struct dss_bytes data, pmix_modex_cbfunc_t done,
                            void *arg)
{
    return attend((struct attendance){{.kind = MEET_FENCE, .data = data}, NULL, done, arg}, procs,
                  count, info, info_count);
}
