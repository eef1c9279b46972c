#include "orted/odls/program.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "opal/proc/linkage.h"
#include "opal/util/files.h"
#include "orted/odls/confine.h"

static int find(struct program *program, const struct node_facts *node, struct error *err)
{
    const struct job_spec *spec = program->spec;
    const struct app *app = program->app;
    const char *name = app->argv.items[0];
    program->path = app->preloaded && app->preloaded <= spec->share_count
                        ? share_path(spec, app->preloaded - 1, node->folder)
                        : job_spec_find_program(spec, app, &program->env);
    if (program->path)
        return 0;
    if (errno != ENOENT) {
        error_errno(err, "cannot run %s", name);
        return EXIT_CANNOT_RUN;
    }
    if (strchr(name, '/'))
        error_set(err, "%s was not found", name);
    else
        error_set(err, "%s was not found on PATH or in %s", name, app->folder);
    return EXIT_NOT_FOUND;
}

/* A host that needs the program sent to it may well lack the submitter's folder too. */
static bool choose_folder(struct program *program, const struct node_facts *node, struct error *err)
{
    const struct app *app = program->app;
    program->folder = app->folder;
    if (access(app->folder, F_OK) == 0)
        return true;
    if (!app->preloaded || strcmp(app->folder, program->spec->folder) != 0)
        return error_errno(err, "cannot enter the folder %s", app->folder);
    program->folder = node->folder;
    env_set(&program->env, "PWD", "%s", node->folder);
    return true;
}

/* MPICH 4.0 discovers the node before it talks to us, so only hwloc's own variables can spare it
 * that. They would also reach a program's own use of hwloc, so such a program does not get them. */
static void share_topology_with_mpich(struct program *program, struct node_facts *node,
                                      bool has_fabric)
{
    static const char *const of_hwloc[] = {"HWLOC_*", NULL};
    for (size_t i = 0; i < program->env.count; i++)
        if (env_entry_matches(program->env.items[i], of_hwloc))
            return;
    struct linkage linkage;
    linkage_read(program->path, &linkage);
    bool helps = linkage_has(&linkage, "libmpich") && !linkage_has(&linkage, "libhwloc");
    linkage_clear(&linkage);
    const char *file = helps ? node_topology_file(node, has_fabric) : NULL;
    if (file) {
        env_set(&program->env, "HWLOC_XMLFILE", "%s", file);
        env_set(&program->env, "HWLOC_THISSYSTEM", "1");
    }
}

int program_prepare(struct program *program, const struct job *job, uint32_t local_index,
                    struct node_facts *node, struct error *err)
{
    const struct job_spec *spec = &job->plan.spec;
    uint32_t app = job_app_of(job, job->local[local_index]);
    int status = 0;
    if (program->app != &spec->apps[app]) {
        program_clear(program);
        *program = (struct program){
            .app = &spec->apps[app],
            .spec = spec,
            .limits = confine_limits(job),
            .starter.path = spec->is_accounted ? path_beside_self("rank-starter") : NULL};
        environment_for_app(&program->env, job, app, node);
        status = choose_folder(program, node, err) ? find(program, node, err) : EXIT_RUNTIME;
        if (!status && job->plan.shares_topology)
            share_topology_with_mpich(program, node, job->plan.has_fabric);
    }
    const struct seat *seat = node_seat(node, local_index);
    environment_for_rank(&program->env, job, local_index);
    env_apply(&program->env, &seat->env);
    program->mark = node->first_mark + local_index;
    free(program->cgroup);
    program->cgroup = node->cgroup ? xasprintf("%s/%u", node->cgroup, local_index) : NULL;
    program->stops = spec->stops_on_exec && !node->is_released;
    program->cpus = seat->cpus;
    program->memory_node = seat->cpus && node->memory_nodes[local_index] >= 0
                               ? &node->memory_nodes[local_index]
                               : NULL;
    return status;
}

static int explain(const struct program *program, enum spawn_step step, struct error *err)
{
    const char *name = program->app->argv.items[0];
    if (step == SPAWN_SET_UP)
        error_errno(err, "cannot create a process");
    else if (step == SPAWN_ENTER_FOLDER)
        error_errno(err, "cannot enter the folder %s", program->folder);
    else if (step == SPAWN_RUN_STARTER)
        error_errno(err, "cannot run %s", program->starter.path);
    else if (errno == ENOENT)
        error_set(err,
                  "cannot run %s: its interpreter was not found; check its #! line, which "
                  "must not end in CRLF",
                  name);
    else if (errno == ENOEXEC)
        error_set(err,
                  "cannot run %s: it is neither a program for this machine nor a script "
                  "with a #! line",
                  name);
    else
        error_errno(err, "cannot run %s", name);
    return step == SPAWN_EXECUTE ? EXIT_CANNOT_RUN : EXIT_RUNTIME;
}

int program_start(struct program *program, const int fds[SPAWN_FDS], pid_t group, pid_t *pid,
                  struct error *err)
{
    const struct job_spec *spec = program->spec;
    unsigned long cpus[SPAWN_MAX_CPUS / (8 * sizeof(long))];
    if (program->cpus)
        hwloc_bitmap_to_ulongs(program->cpus, ARRAY_LEN(cpus), cpus);
    struct spawn spawn = {.path = program->path,
                          .argv = program->app->argv.items,
                          .env = program->env.items,
                          .folder = program->folder,
                          .umask = &(mode_t){spec->umask},
                          .group = group,
                          .leaves_terminal = group == 0,
                          .blocks_sigpipe = spec->tolerates_faults,
                          .mark = program->mark,
                          .stops = program->stops,
                          .allows_debugger =
                              spec->stops_on_exec || spec->stops_in_init || spec->traces_stacks,
                          .death_signal = SIGKILL,
                          .cpus = program->cpus ? (cpu_set_t *)cpus : NULL,
                          .cpus_size = sizeof cpus,
                          .memory_node = program->memory_node,
                          .limits = program->limits,
                          .starter = program->starter.path ? &program->starter : NULL,
                          .cgroup = program->cgroup};
    memcpy(spawn.fds, fds, sizeof spawn.fds);
    enum spawn_step step;
    *pid = spawn_process(&spawn, &step);
    return *pid < 0 ? explain(program, step, err) : 0;
}

void program_clear(struct program *program)
{
    free(program->path);
    starter_dismiss(&program->starter);
    free(program->starter.path);
    free(program->cgroup);
    strv_clear(&program->env);
    *program = (struct program){0};
}
