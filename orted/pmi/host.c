#include "orted/pmi/host.h"

#include <pmix_version.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <utlist.h>

#include "orted/pmi/gate.h"
#include "orted/pmi/server.h"

struct hosted_job {
    struct services *services;
    bool is_registered;
    struct hosted_job *next;
};

static struct {
    const char *node_name, *folder;
    uint16_t port;
    const struct pmi_component *server;
    struct mailbox *mailbox;
    bool has_failed;
    struct hosted_job *jobs;
} host;

void host_configure(const char *node_name, const char *folder)
{
    /* What an outer launcher left would make the library serve, or call, someone else. */
    static const char *const foreign[] = {"PMIX_NAMESPACE",
                                          "PMIX_RANK",
                                          "PMIX_HOSTNAME",
                                          "PMIX_SECURITY_MODE",
                                          "PMIX_GDS_MODULE",
                                          "PMIX_BFROP_BUFFER_TYPE",
                                          "PMIX_KEEPALIVE_PIPE",
                                          "PMIX_LAUNCHER_RNDZ_URI",
                                          "PMIX_LAUNCHER_RENDEZVOUS_FILE"};
    for (size_t i = 0; i < ARRAY_LEN(foreign); i++)
        unsetenv(foreign[i]);
    /* The one store that all client versions have; and no search for munged. */
    setenv("PMIX_MCA_gds", "hash", 1);
    setenv("PMIX_MCA_psec", "native", 1);
    host.node_name = node_name;
    host.folder = folder;
}

static bool start_library(struct error *err)
{
    static const struct component *const none[] = {NULL};
    static const struct framework framework = {"pmi", PMI_INTERFACE_VERSION, none};
    host.server = (const struct pmi_component *)component_find(&framework, "pmix", err);
    if (!host.server)
        return false;
    host.mailbox = mailbox_create(err);
    return host.mailbox && host.server->start(host.node_name, host.folder, err);
}

static void fail_all_jobs(const char *text)
{
    struct error err;
    error_set(&err, "on %s, %s", host.node_name, text);
    host.has_failed = true;
    for (const struct hosted_job *job = host.jobs; job; job = job->next)
        team_fail(&job->services->team, err.text);
}

static bool make_ready(void)
{
    if (host.has_failed)
        return false;
    struct error err;
    bool ok = host.mailbox || start_library(&err);
    for (struct hosted_job *job = host.jobs; job && ok; job = job->next)
        if (!job->is_registered)
            ok = job->is_registered = host.server->add_job(job->services, &err);
    if (!ok)
        fail_all_jobs(err.text);
    return ok;
}

/* What PMIx_server_setup_fork would give, which cannot be called before the library starts. */
static void describe_server(struct strv *env, const struct job *job)
{
    /* A client takes the newest that it knows, and its wire format from that one's name. */
    static const char *const uris[] = {"PMIX_SERVER_URI41", "PMIX_SERVER_URI4", "PMIX_SERVER_URI3",
                                       "PMIX_SERVER_URI21", "PMIX_SERVER_URI2"};
    for (size_t i = 0; i < ARRAY_LEN(uris); i++)
        env_set(env, uris[i], SERVER_NAMESPACE ".0;tcp4://127.0.0.1:%u", host.port);
    env_set(env, "PMIX_NAMESPACE", "%s", job->plan.name);
    env_set(env, "PMIX_HOSTNAME", "%s", host.node_name);
    env_set(env, "PMIX_VERSION", "%ld.%ld.%ld", (long)PMIX_VERSION_MAJOR, (long)PMIX_VERSION_MINOR,
            (long)PMIX_VERSION_RELEASE);
    env_set(env, "PMIX_SECURITY_MODE", "native");
    env_set(env, "PMIX_GDS_MODULE", "hash");
    /* With any other choice a client could not connect. */
    env_set(env, "PMIX_MCA_psec", "native");
    env_set(env, "PMIX_MCA_gds", "hash");
    env_set(env, "PMIX_BFROP_BUFFER_TYPE", "PMIX_BFROP_BUFFER_NON_DESC");
    env_set(env, "PMIX_SERVER_TMPDIR", "%s", host.folder);
    env_set(env, "PMIX_SYSTEM_TMPDIR", "%s", host.folder);
}

bool host_add_job(struct services *services, struct error *err)
{
    static const struct gate_handlers handlers = {make_ready, fail_all_jobs};
    if (!host.port && !gate_open(&handlers, &host.port, err))
        return false;
    describe_server(&services->node.server_env, services->job);
    struct hosted_job *job = xcalloc(1, sizeof *job);
    job->services = services;
    LL_PREPEND(host.jobs, job);
    return true;
}

void host_remove_job(struct services *services)
{
    struct hosted_job *job;
    LL_SEARCH_SCALAR(host.jobs, job, services, services);
    if (!job)
        return;
    LL_DELETE(host.jobs, job);
    if (job->is_registered)
        host.server->remove_job(services);
    free(job);
}

struct services *host_find_job(const char *name)
{
    for (const struct hosted_job *job = host.jobs; job; job = job->next)
        if (strcmp(job->services->job->plan.name, name) == 0)
            return job->services;
    return NULL;
}

void host_each_job(void (*fn)(void *arg, const struct services *services), void *arg)
{
    for (const struct hosted_job *job = host.jobs; job; job = job->next)
        fn(arg, job->services);
}

void host_post(mailbox_fn *fn, void *arg)
{
    mailbox_post(host.mailbox, fn, arg);
}

void host_catch_up(void)
{
    if (host.mailbox)
        mailbox_deliver(host.mailbox);
}

static bool is_ready_for(const struct services *services)
{
    return host_find_job(services->job->plan.name) && make_ready();
}

void host_tell_event(const struct services *services, const struct msg_event *event)
{
    if (is_ready_for(services))
        host.server->tell_event(services, event);
}

void host_tell_deaths(const struct services *services, const struct msg_deaths *deaths)
{
    for (size_t i = 0; i < deaths->count && is_ready_for(services); i++)
        host.server->tell_death(services, deaths->ranks[i]);
}

void host_look_up_rank(void *arg, uint32_t rank, uint32_t ticket)
{
    const struct services *services = arg;
    if (job_find_local(services->job, rank, &(uint32_t){0}) && make_ready())
        host.server->look_up_rank(services, rank, ticket);
    else
        modex_supply(services->modex, ticket, NULL);
}
