#include "orted/odls/confine.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "opal/util/files.h"
#include "opal/util/log.h"
#include "orted/job/settings.h"
#include "orted/odls/session.h"

/* Between SIGXCPU, which a program may catch, and SIGKILL. */
#define CPU_GRACE_SECONDS 2
#define LARGEST_LIMIT 0x1p62

static rlim_t round_up(double value)
{
    if (value >= LARGEST_LIMIT)
        return RLIM_INFINITY;
    rlim_t whole = (rlim_t)value;
    return whole + ((double)whole < value);
}

static void add_limit(struct kernel_limits *limits, unsigned resource, double soft, double margin)
{
    limits->each[limits->count].resource = resource;
    limits->each[limits->count++].value = (struct rlimit){round_up(soft), round_up(soft + margin)};
}

struct kernel_limits confine_limits(const struct job *job)
{
    const struct limits *given = &job->plan.spec.limits;
    struct kernel_limits limits = {0};
    if (limits_have(given, RESOURCE_PVMEM))
        add_limit(&limits, RLIMIT_AS, given->of[RESOURCE_PVMEM], 0);
    if (limits_have(given, RESOURCE_FILE))
        add_limit(&limits, RLIMIT_FSIZE, given->of[RESOURCE_FILE], 0);
    if (limits_have(given, RESOURCE_PCPUT)) {
        double factor = setting_factor("cputmult", job_node_name(job, job->node));
        add_limit(&limits, RLIMIT_CPU, given->of[RESOURCE_PCPUT] / factor, CPU_GRACE_SECONDS);
    }
    return limits;
}

static bool make_group(const char *parent, uint32_t number)
{
    char *group = xasprintf("%s/%u", parent, number);
    bool ok = mkdir(group, 0755) == 0;
    free(group);
    return ok;
}

/* All of the daemon's lie in one, so that one note serves however many jobs it runs. */
static bool make_daemon_group(const char *group, const char *daemon_folder)
{
    static bool is_noted;
    is_noted = is_noted || session_note_outside(daemon_folder, group);
    return is_noted && (mkdir(group, 0755) == 0 || errno == EEXIST);
}

char *confine_make_cgroups(const struct job *job, const char *home, const char *daemon_folder)
{
    char *of_daemon = path_join(home, basename(daemon_folder));
    char *of_job = NULL;
    if (make_daemon_group(of_daemon, daemon_folder) && make_group(of_daemon, job->plan.id))
        of_job = xasprintf("%s/%u", of_daemon, job->plan.id);
    else
        log_debug("cannot make a cgroup in %s: %s", home, strerror(errno));
    /* A rank without one runs in the daemon's. */
    for (uint32_t i = 0; of_job && i < job->local_count; i++)
        make_group(of_job, i);
    free(of_daemon);
    return of_job;
}
