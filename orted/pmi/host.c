#include "orted/pmi/host.h"

#include <pmix_version.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <utlist.h>

#include "orted/pmi/contact.h"
#include "orted/pmi/gate.h"
#include "orted/pmi/server.h"

/* libpmix may still have to read the end of a client's socket, and closing that first would leave
 * its descriptor number unusable. */
#define DEREGISTER_SECONDS 0.5
#define FENCE_CHECK_SECONDS 0.5

/* A job without ranks here, which a hosted one has met. */
struct acquaintance {
    struct job *job;
    struct acquaintance *next;
};

struct departure {
    char *name;
    struct watch *timer;
};

struct hosted_job {
    struct services *services;
    bool is_registered;
    bool holds_gate; /* a client of its was not let in, and must not learn that while it lives */
    struct acquaintance *acquaintances;
    struct idset ended; /* of its ranks here */
    struct watch *fence_check;
    struct hosted_job *next;
};

static struct {
    const char *node_name, *folder;
    struct tree *tree;
    struct requests *requests;
    char uri[64], version[32];
    const struct pmi_component *server;
    struct mailbox *mailbox;
    char *trouble; /* why the library did not start; it cannot be tried twice */
    struct hosted_job *jobs;
    struct hosted_job *passing; /* without ranks here, but within a tool's reach */
} host;

void host_configure(const char *node_name, const char *folder, struct tree *tree,
                    struct requests *requests)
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
    host.tree = tree;
    host.requests = requests;
    snprintf(host.version, sizeof host.version, "%ld.%ld.%ld", (long)PMIX_VERSION_MAJOR,
             (long)PMIX_VERSION_MINOR, (long)PMIX_VERSION_RELEASE);
}

const char *host_node_name(void)
{
    return host.node_name;
}

void host_ask_root(struct msg_ask *ask, request_fn *fn, void *arg)
{
    ask->probe.request = requests_add(host.requests, ROOT_DAEMON, 0, fn, arg);
    tree_send(host.tree, ROOT_DAEMON, MSG_ASK, ask);
}

static bool start_library(struct error *err)
{
    static const struct component *const none[] = {NULL};
    static const struct framework framework = {"pmi", PMI_INTERFACE_VERSION, none};
    if (!gate_expect_library())
        return error_errno(err, "cannot start the PMIx server");
    host.server = (const struct pmi_component *)component_find(&framework, "pmix", err);
    if (!host.server)
        return false;
    host.mailbox = mailbox_create(err);
    if (host.mailbox && !host.server->start(host.node_name, host.folder, err))
        host.trouble = xstrdup(err->text);
    return host.mailbox != NULL;
}

static void fail_job(const struct hosted_job *job, const char *text)
{
    struct error err;
    error_set(&err, "on %s, %s", host.node_name, text);
    team_fail(&job->services->team, err.text);
}

static bool has_running_ranks(const struct hosted_job *job)
{
    return job->ended.count < job->services->job->local_count;
}

/* Without a handshake, the client may be any job's. */
static bool fail_job_of(const struct handshake_bytes *handshake, const char *text)
{
    bool holds_gate = false;
    for (struct hosted_job *job = host.jobs; job; job = job->next) {
        const char *name = job->services->job->plan.name;
        if (handshake && !memmem(handshake->data, handshake->size, name, strlen(name) + 1))
            continue;
        job->holds_gate = true;
        holds_gate |= has_running_ranks(job);
        fail_job(job, text);
    }
    return holds_gate;
}

static void resume_gate_if_free(void)
{
    for (const struct hosted_job *job = host.jobs; job; job = job->next)
        if (job->holds_gate && has_running_ranks(job))
            return;
    gate_resume();
}

static bool make_ready(const struct handshake_bytes *handshake)
{
    struct error err;
    if ((!host.mailbox && !start_library(&err)) || host.trouble) {
        fail_job_of(handshake, host.trouble ? host.trouble : err.text);
        return false;
    }
    for (struct hosted_job *job = host.jobs; job; job = job->next) {
        if (!job->is_registered && !host.server->add_job(job->services, &err))
            fail_job(job, err.text);
        job->is_registered = true; /* in part, at least */
    }
    return true;
}

/* What PMIx_server_setup_fork would give, which cannot be called before the library starts. */
static void describe_server(struct strv *env, const struct job *job)
{
    /* A client takes the newest that it knows, and its wire format from that one's name. */
    static const char *const uris[] = {"PMIX_SERVER_URI41", "PMIX_SERVER_URI4", "PMIX_SERVER_URI3",
                                       "PMIX_SERVER_URI21", "PMIX_SERVER_URI2"};
    for (size_t i = 0; i < ARRAY_LEN(uris); i++)
        env_set(env, uris[i], "%s", host.uri);
    env_set(env, "PMIX_NAMESPACE", "%s", job->plan.name);
    env_set(env, "PMIX_HOSTNAME", "%s", host.node_name);
    env_set(env, "PMIX_VERSION", "%s", host.version);
    env_set(env, "PMIX_SECURITY_MODE", "native");
    env_set(env, "PMIX_GDS_MODULE", "hash");
    /* With any other choice a client could not connect. */
    env_set(env, "PMIX_MCA_psec", "native");
    env_set(env, "PMIX_MCA_gds", "hash");
    env_set(env, "PMIX_BFROP_BUFFER_TYPE", "PMIX_BFROP_BUFFER_NON_DESC");
    env_set(env, "PMIX_SERVER_TMPDIR", "%s", host.folder);
    env_set(env, "PMIX_SYSTEM_TMPDIR", "%s", host.folder);
}

static bool open_gate(struct error *err)
{
    static const struct gate_handlers handlers = {make_ready, fail_job_of};
    char *address = *host.uri ? NULL : gate_open(&handlers, err);
    if (address)
        snprintf(host.uri, sizeof host.uri, SERVER_NAMESPACE ".0;%s", address);
    free(address);
    return *host.uri;
}

void host_invite_tools(pid_t pid)
{
    if (open_gate(NULL))
        contact_publish(host.folder, host.uri, host.version, pid);
}

bool host_add_job(struct services *services, struct error *err)
{
    if (services->job->local_count == 0) {
        struct hosted_job *job = xcalloc(1, sizeof *job);
        job->services = services;
        LL_PREPEND(host.passing, job);
        return true;
    }
    if (!open_gate(err))
        return false;
    resume_gate_if_free();
    describe_server(&services->node.server_env, services->job);
    struct hosted_job *job = xcalloc(1, sizeof *job);
    job->services = services;
    LL_PREPEND(host.jobs, job);
    return true;
}

const struct job *host_find_acquaintance(const char *name, struct services **through)
{
    for (const struct hosted_job *job = host.jobs; job; job = job->next) {
        for (const struct acquaintance *each = job->acquaintances; each; each = each->next) {
            *through = job->services;
            if (strcmp(each->job->plan.name, name) == 0)
                return each->job;
        }
    }
    *through = NULL;
    return NULL;
}

static void introduce(struct hosted_job *hosted, const struct job_plan *plan)
{
    for (const struct acquaintance *each = hosted->acquaintances; each; each = each->next)
        if (each->job->plan.id == plan->id)
            return;
    const struct services *services = hosted->services;
    struct job_plan copy;
    dss_copy_record(&job_plan_record, &copy, plan);
    strv_clear(&copy.spec.env);
    struct job *job = job_create(&copy, services->job->hosts, services->team.tree->shape.count,
                                 services->team.tree->self, &(struct error){""});
    if (!job)
        return;
    if (!host_find_acquaintance(plan->name, &(struct services *){NULL}))
        host.server->add_remote_job(job);
    struct acquaintance *acquaintance = xmalloc(sizeof *acquaintance);
    *acquaintance = (struct acquaintance){job, hosted->acquaintances};
    hosted->acquaintances = acquaintance;
}

void host_introduce(const struct job_plan *plans, size_t count)
{
    for (struct hosted_job *hosted = host.jobs; hosted; hosted = hosted->next) {
        bool has_met = false;
        for (size_t i = 0; i < count; i++)
            has_met |= plans[i].id == hosted->services->job->plan.id;
        for (size_t i = 0; i < count && has_met; i++)
            if (!host_find_job(plans[i].name))
                introduce(hosted, &plans[i]);
    }
}

static void forget_acquaintances(struct acquaintance *each)
{
    for (struct acquaintance *next; each; each = next) {
        next = each->next;
        if (!host_find_acquaintance(each->job->plan.name, &(struct services *){NULL}))
            host.server->remove_job(each->job->plan.name);
        job_destroy(each->job);
        free(each);
    }
}

static void on_departure(void *arg)
{
    struct departure *departure = arg;
    host.server->remove_job(departure->name);
    watch_destroy(departure->timer);
    free(departure->name);
    free(departure);
}

void host_remove_job(struct services *services, bool is_stopping)
{
    struct hosted_job *job;
    LL_SEARCH_SCALAR(host.passing, job, services, services);
    if (job)
        LL_DELETE(host.passing, job);
    free(job);
    LL_SEARCH_SCALAR(host.jobs, job, services, services);
    if (!job)
        return;
    LL_DELETE(host.jobs, job);
    resume_gate_if_free();
    watch_destroy(job->fence_check);
    idset_clear(&job->ended);
    forget_acquaintances(job->acquaintances);
    if (job->is_registered && is_stopping) {
        host.server->remove_job(services->job->plan.name);
    } else if (job->is_registered) {
        struct departure *departure = xmalloc(sizeof *departure);
        *departure = (struct departure){xstrdup(services->job->plan.name),
                                        watch_timer(on_departure, departure)};
        watch_after(departure->timer, DEREGISTER_SECONDS);
    }
    free(job);
}

static struct services *find_among(const struct hosted_job *job, const char *name)
{
    while (job && strcmp(job->services->job->plan.name, name) != 0)
        job = job->next;
    return job ? job->services : NULL;
}

struct services *host_find_job(const char *name)
{
    return find_among(host.jobs, name);
}

struct services *host_find_any_job(const char *name)
{
    return host_find_job(name) ? host_find_job(name) : find_among(host.passing, name);
}

void host_each_job(void (*fn)(void *arg, const struct services *services), void *arg)
{
    for (const struct hosted_job *job = host.jobs; job; job = job->next)
        fn(arg, job->services);
    for (const struct hosted_job *job = host.passing; job; job = job->next)
        fn(arg, job->services);
}

void host_post(mailbox_fn *fn, void *arg)
{
    mailbox_post(host.mailbox, fn, arg);
}

/* The library does not say when a fence begins, so this looks while there is any risk. */
static void check_fences(void *arg)
{
    struct hosted_job *job = arg;
    if (!has_running_ranks(job))
        return;
    if (job->is_registered)
        host.server->spare_ended(job->services->job->plan.name, &job->ended);
    watch_after(job->fence_check, FENCE_CHECK_SECONDS);
}

void host_on_rank_exit(const struct services *services, uint32_t local_index)
{
    if (host.mailbox)
        mailbox_deliver(host.mailbox);
    struct hosted_job *job;
    LL_SEARCH_SCALAR(host.jobs, job, services, services);
    if (!job)
        return;
    idset_add(&job->ended, services->job->local[local_index]);
    if (job->holds_gate)
        resume_gate_if_free();
    if (!job->fence_check) {
        job->fence_check = watch_timer(check_fences, job);
        watch_after(job->fence_check, FENCE_CHECK_SECONDS);
    }
}

static bool is_ready_for(const struct services *services)
{
    const char *name = services->job->plan.name;
    return host_find_job(name) && make_ready(&(struct handshake_bytes){name, strlen(name) + 1});
}

void host_tell_event(const struct services *services, const struct msg_event *event)
{
    if (is_ready_for(services))
        host.server->tell_event(services, event);
}

void host_resume(const struct services *services)
{
    if (is_ready_for(services))
        host.server->resume(services);
}

void host_tell_deaths(const struct services *services, const struct msg_deaths *deaths)
{
    for (size_t i = 0; i < deaths->count && is_ready_for(services); i++)
        host.server->tell_death(services, deaths->ranks[i]);
}

struct fence_inquiry {
    uint32_t job;
    host_fencing_fn *fn;
    void *arg;
};

static void on_fencing(void *arg, const struct idset *waiting)
{
    struct fence_inquiry *inquiry = arg;
    inquiry->fn(inquiry->arg, inquiry->job, waiting);
    free(inquiry);
}

size_t host_list_fencing(uint32_t job, host_fencing_fn *fn, void *arg)
{
    size_t calls = 0;
    for (const struct hosted_job *each = host.jobs; each; each = each->next) {
        const struct job_plan *plan = &each->services->job->plan;
        if (!each->is_registered || (job && job != plan->id))
            continue;
        struct fence_inquiry inquiry = {plan->id, fn, arg};
        host.server->list_fencing(plan->name, on_fencing, xmemdup(&inquiry, sizeof inquiry));
        calls++;
    }
    return calls;
}

void host_look_up_rank(void *arg, uint32_t rank, uint32_t ticket)
{
    const struct services *services = arg;
    if (job_find_local(services->job, rank, &(uint32_t){0}) && is_ready_for(services))
        host.server->look_up_rank(services, rank, ticket);
    else
        modex_supply(services->modex, ticket, NULL);
}
