#include "orted/job/spec.h"

#include <errno.h>
#include <strings.h>

#include "opal/proc/spawn.h"
#include "opal/util/env.h"

bool dialect_parse(const char *name, enum dialect *dialect)
{
    static const struct {
        const char *name;
        enum dialect dialect;
    } names[] = {
        {"prun", DIALECT_PRUN},   {"mpirun", DIALECT_MPIRUN},       {"prterun", DIALECT_PRTERUN},
        {"hydra", DIALECT_HYDRA}, {"mpiexec.hydra", DIALECT_HYDRA},
    };
    for (size_t i = 0; i < ARRAY_LEN(names); i++) {
        if (strcasecmp(names[i].name, name) == 0) {
            *dialect = names[i].dialect;
            return true;
        }
    }
    return false;
}

/* As other launchers do, it also looks in the rank's folder and in the submitter's. */
char *job_spec_find_program(const struct job_spec *spec, const struct app *app,
                            const struct strv *env)
{
    const char *const places[][2] = {
        {env_get(env, "PATH"), app->folder}, {".", app->folder}, {".", spec->folder}};
    char *path = NULL;
    errno = ENOENT;
    for (size_t i = 0; i < ARRAY_LEN(places) && !path && errno == ENOENT; i++)
        path = spawn_find_program(app->argv.items[0], places[i][0], places[i][1]);
    return path;
}

const char *job_spec_getenv(const struct job_spec *spec, const struct app *app, const char *name)
{
    const char *value = env_get(&app->env, name);
    return value ? value : env_get(&spec->env, name);
}

bool job_spec_has_files(const struct job_spec *spec)
{
    return spec->output_folder || spec->stdout_pattern || spec->stderr_pattern;
}

/* clang-format off */
const struct dss_record wishes_record = DSS_RECORD(struct wishes,
    DSS_FIELD(struct wishes, hosts, DSS_STRING),
    DSS_FIELD(struct wishes, map_by, DSS_STRING),
    DSS_FIELD(struct wishes, rank_by, DSS_STRING),
    DSS_FIELD(struct wishes, bind_to, DSS_STRING),
    DSS_FIELD(struct wishes, cpu_set, DSS_STRING),
    DSS_FIELD(struct wishes, cpu_kind, DSS_STRING),
    DSS_FIELD(struct wishes, rankfile, DSS_STRING),
    DSS_FIELD(struct wishes, gpu_mode, DSS_STRING),
    DSS_FIELD(struct wishes, per_node, DSS_UINT32),
    DSS_FIELD(struct wishes, cpus_per_rank, DSS_UINT32),
    DSS_FIELD(struct wishes, gpus_per_rank, DSS_UINT32),
    DSS_FIELD(struct wishes, use_hwthreads, DSS_BOOL),
    DSS_FIELD(struct wishes, no_local, DSS_BOOL));

static const struct dss_record app_record = DSS_RECORD(struct app,
    DSS_STRV(struct app, argv),
    DSS_STRV(struct app, env),
    DSS_FIELD(struct app, folder, DSS_STRING),
    DSS_FIELD(struct app, count, DSS_UINT32),
    DSS_NESTED(struct app, wishes, wishes_record),
    DSS_STRV(struct app, inherited),
    DSS_FIELD(struct app, pset, DSS_STRING),
    DSS_FIELD(struct app, preloaded, DSS_UINT32));

const struct dss_record job_spec_record = DSS_RECORD(struct job_spec,
    DSS_NESTED_ARRAY(struct job_spec, apps, app_count, app_record),
    DSS_STRV(struct job_spec, env),
    DSS_FIELD(struct job_spec, folder, DSS_STRING),
    DSS_FIELD(struct job_spec, umask, DSS_UINT32),
    DSS_FIELD(struct job_spec, terminal_group, DSS_PID),
    DSS_FIELD(struct job_spec, parent, DSS_STRING),
    DSS_FIELD(struct job_spec, parent_rank, DSS_RANK),
    DSS_STRV(struct job_spec, keys),
    DSS_FIELD(struct job_spec, number, DSS_UINT32),
    DSS_FIELD(struct job_spec, dialect, DSS_BYTE),
    DSS_FIELD(struct job_spec, oversubscribe, DSS_BOOL),
    DSS_FIELD(struct job_spec, stdin_rank, DSS_RANK),
    DSS_FIELD(struct job_spec, tag_output, DSS_BOOL),
    DSS_FIELD(struct job_spec, timestamp_output, DSS_BOOL),
    DSS_FIELD(struct job_spec, output_folder, DSS_STRING),
    DSS_FIELD(struct job_spec, tag_pattern, DSS_STRING),
    DSS_FIELD(struct job_spec, stdout_pattern, DSS_STRING),
    DSS_FIELD(struct job_spec, stderr_pattern, DSS_STRING),
    DSS_FIELD(struct job_spec, hides_stdout, DSS_BOOL),
    DSS_FIELD(struct job_spec, hides_stderr, DSS_BOOL),
    DSS_FIELD(struct job_spec, merges_stderr, DSS_BOOL),
    DSS_FIELD(struct job_spec, timeout, DSS_DOUBLE),
    DSS_FIELD(struct job_spec, grace, DSS_DOUBLE),
    DSS_FIELD(struct job_spec, keep_going, DSS_BOOL),
    DSS_FIELD(struct job_spec, tolerates_faults, DSS_BOOL),
    DSS_FIELD(struct job_spec, stops_on_exec, DSS_BOOL),
    DSS_FIELD(struct job_spec, stops_in_init, DSS_BOOL),
    DSS_NESTED(struct job_spec, limits, limits_record),
    DSS_FIELD(struct job_spec, is_accounted, DSS_BOOL),
    DSS_FIELD(struct job_spec, traces_stacks, DSS_BOOL),
    DSS_NESTED_ARRAY(struct job_spec, shares, share_count, share_record),
    DSS_FIELD(struct job_spec, shm_quota, DSS_UINT64));
/* clang-format on */

bool job_spec_is_whole(const struct job_spec *spec)
{
    for (size_t i = 0; i < spec->app_count; i++) {
        const struct app *app = &spec->apps[i];
        if (app->argv.count == 0 || !app->folder || app->preloaded > spec->share_count)
            return false;
    }
    return spec->app_count > 0 && spec->folder && spec->dialect <= DIALECT_HYDRA;
}

uint64_t job_spec_size(const struct job_spec *spec)
{
    uint64_t size = 0;
    for (size_t i = 0; i < spec->app_count; i++)
        size += spec->apps[i].count;
    return size;
}

uint64_t job_spec_shared_bytes(const struct job_spec *spec)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < spec->share_count; i++)
        bytes += spec->shares[i].size;
    return bytes;
}

bool app_count_bytes(const struct app *app, size_t *total, struct error *err)
{
    struct dss_buffer packed = {0};
    dss_pack_record(&packed, &app_record, app);
    *total += packed.size;
    dss_buffer_clear(&packed);
    return *total <= JOB_MAX_APP_BYTES ||
           error_set(err, "the programs' arguments and variables pass the limit of %zu MiB",
                     JOB_MAX_APP_BYTES >> 20);
}

bool job_spec_check_bytes(const struct job_spec *spec, struct error *err)
{
    size_t total = 0;
    for (size_t i = 0; i < spec->app_count; i++)
        if (!app_count_bytes(&spec->apps[i], &total, err))
            return false;
    return true;
}
