/* The queries about processes and sessions. */
#include <dirent.h>
#include <stdlib.h>
#include <sys/param.h>

#include "opal/proc/procfs.h"
#include "opal/util/idset.h"
#include "opal/util/text.h"
#include "orted/sensor/query_parts.h"

typedef void visit_fn(void *arg, const struct procfs_stat *process);

static bool visit_all(visit_fn *visit, void *arg, struct error *err)
{
    DIR *folder = opendir("/proc");
    if (!folder)
        return error_errno(err, QUERY_FAILED "/proc");
    for (const struct dirent *entry; (entry = readdir(folder));) {
        uint32_t pid;
        struct procfs_stat process;
        if (text_to_number(entry->d_name, 1, INT32_MAX, &pid) &&
            procfs_read_stat((pid_t)pid, &process))
            visit(arg, &process);
    }
    closedir(folder);
    return true;
}

/* Both empty the set. */
static char *format_list(struct idset *ids)
{
    struct strv words = {0};
    IDSET_FOREACH (ids, id) {
        strv_take(&words, xasprintf("%u", id));
    }
    char *text = strv_join(&words, " ");
    strv_clear(&words);
    idset_clear(ids);
    return text;
}

static char *format_count(struct idset *ids)
{
    char *text = xasprintf("%u", ids->count);
    idset_clear(ids);
    return text;
}

struct sum {
    pid_t session;      /* 0: any */
    struct idset *pids; /* may be NULL */
    size_t count;
    double cpu_seconds, started;
    uint64_t virtual_size, rss;
};

static void add_process(void *arg, const struct procfs_stat *process)
{
    struct sum *sum = arg;
    if (sum->session && process->session != sum->session)
        return;
    sum->cpu_seconds += process->cpu_seconds + process->reaped_cpu_seconds;
    sum->started = sum->count++ ? MIN(sum->started, process->started) : process->started;
    sum->virtual_size += process->virtual_size;
    sum->rss += process->rss;
    if (sum->pids)
        idset_add(sum->pids, (uint32_t)process->pid);
}

static bool add_up(const struct query *query, struct sum *sum, struct error *err)
{
    const char *pid = query->values[KEY_PROC], *text = pid ? pid : query->values[KEY_SESSION];
    const char *noun = pid ? "process" : "session";
    uint32_t id;
    struct procfs_stat process;
    if (!text_to_number(text, 1, INT32_MAX, &id))
        return error_set(err, QUERY_BAD "\"%s\" is not a %s id", text, noun);
    sum->session = pid ? 0 : (pid_t)id;
    if (pid && procfs_read_stat((pid_t)id, &process))
        add_process(sum, &process);
    if (!pid && !visit_all(add_process, sum, err))
        return false;
    return sum->count > 0 || error_set(err, QUERY_ABSENT "%s %u", noun, id);
}

char *query_cput(const struct query *query, struct error *err)
{
    struct sum sum = {0};
    return add_up(query, &sum, err) ? xasprintf("%.2f", sum.cpu_seconds * query->factors.cput)
                                    : NULL;
}

char *query_mem(const struct query *query, struct error *err)
{
    struct sum sum = {0};
    return add_up(query, &sum, err) ? query_format_size(sum.virtual_size) : NULL;
}

char *query_resi(const struct query *query, struct error *err)
{
    struct sum sum = {0};
    return add_up(query, &sum, err) ? query_format_size(sum.rss) : NULL;
}

char *query_walltime(const struct query *query, struct error *err)
{
    struct sum sum = {0};
    if (!add_up(query, &sum, err))
        return NULL;
    return xasprintf("%ld", (long)((procfs_uptime() - sum.started) * query->factors.walltime));
}

char *query_pids(const struct query *query, struct error *err)
{
    struct idset pids = {0};
    return add_up(query, &(struct sum){.pids = &pids}, err) ? format_list(&pids) : NULL;
}

/* 0 if it has gone. The folder's owner would not do: that is root if it cannot dump core. */
static uid_t user_of(pid_t pid)
{
    char *status = procfs_read("/proc/%d/status", pid);
    uid_t user = (uid_t)procfs_field(status, "Uid");
    free(status);
    return user;
}

static void add_session(void *arg, const struct procfs_stat *process)
{
    if (process->session > 0 && user_of(process->pid) != 0)
        idset_add(arg, (uint32_t)process->session);
}

char *query_sessions(const struct query *query, struct error *err)
{
    struct idset sessions = {0};
    return visit_all(add_session, &sessions, err) ? format_list(&sessions) : NULL;
}

char *query_nsessions(const struct query *query, struct error *err)
{
    struct idset sessions = {0};
    return visit_all(add_session, &sessions, err) ? format_count(&sessions) : NULL;
}

/* User ids may be too large for an idset. */
static void add_user(void *arg, const struct procfs_stat *process)
{
    uid_t user = user_of(process->pid);
    char *name = xasprintf("%u", user);
    if (user != 0 && !strv_contains(arg, name))
        strv_add(arg, name);
    free(name);
}

char *query_nusers(const struct query *query, struct error *err)
{
    struct strv users = {0};
    char *text = visit_all(add_user, &users, err) ? xasprintf("%zu", users.count) : NULL;
    strv_clear(&users);
    return text;
}
