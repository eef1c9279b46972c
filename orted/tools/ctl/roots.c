#include "orted/tools/ctl/roots.h"

#include <stdlib.h>

#include "opal/util/files.h"
#include "opal/util/log.h"
#include "orted/job/settings.h"
#include "orted/odls/rendezvous.h"
#include "orted/tools/control.h"

static void keep_jobs_of(struct msg_census *census, uint32_t pid)
{
    size_t kept = 0;
    for (size_t i = 0; i < census->job_count; i++) {
        if ((uint32_t)census->jobs[i].submitter == pid)
            census->jobs[kept++] = census->jobs[i];
        else
            dss_free_record(&census_job_record, &census->jobs[i]);
    }
    census->job_count = kept;
}

/* One that has ended since it was listed is no error. */
static bool ask_one(const char *path, const struct msg_ask *ask, struct msg_census *census)
{
    struct error err;
    int socket = rendezvous_open(path);
    bool ok = socket >= 0 && control_ask(socket, ask, census, &err);
    if (!ok && socket >= 0 && !rendezvous_has_closed(socket))
        log_error("the daemon with pid %d does not answer: %s", local_peer(socket), err.text);
    fd_close(&socket);
    return ok;
}

static bool check_named_dvm(const char *name, struct error *err)
{
    int socket = rendezvous_connect(name, err);
    bool exists = socket >= 0;
    fd_close(&socket);
    return exists;
}

bool roots_ask(struct roots *roots, uint32_t pid, const struct msg_ask *ask, struct error *err)
{
    const char *dvm = setting_text("dvm");
    struct strv paths = {0};
    rendezvous_list(dvm, &paths);
    *roots = (struct roots){.censuses = xcalloc(paths.count, sizeof *roots->censuses)};
    for (size_t i = 0; i < paths.count; i++) {
        struct msg_census *census = &roots->censuses[roots->paths.count];
        if (!ask_one(paths.items[i], ask, census))
            continue;
        if (pid)
            keep_jobs_of(census, pid);
        if (pid && census->job_count == 0)
            message_free(MSG_CENSUS, census);
        else
            strv_add(&roots->paths, paths.items[i]);
    }
    strv_clear(&paths);
    if (roots->paths.count > 0)
        return true;
    if (dvm)
        return check_named_dvm(dvm, err) &&
               error_set(err, pid ? "the DVM %s has no such job" : "the DVM %s is silent", dvm);
    return !pid || error_set(err, "process %u is no prun of yours with a running job", pid);
}

void roots_clear(struct roots *roots)
{
    for (size_t i = 0; i < roots->paths.count; i++)
        message_free(MSG_CENSUS, &roots->censuses[i]);
    free(roots->censuses);
    strv_clear(&roots->paths);
}
