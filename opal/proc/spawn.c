#include "opal/proc/spawn.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "opal/proc/order.h"
#include "opal/util/alloc.h"
#include "opal/util/files.h"
#include "opal/util/strv.h"

#define DEFAULT_PATH "/usr/local/bin:/usr/bin:/bin"

static struct rlimit inherited_file_limit;

void spawn_raise_file_limit(void)
{
    getrlimit(RLIMIT_NOFILE, &inherited_file_limit);
    rlim_t most = inherited_file_limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){most, most});
}

/* Only a tracer can stop it after the exec. It lets go at once, to make room for a debugger. */
static void leave_stopped(pid_t pid)
{
    siginfo_t info;
    waitid(P_PID, (id_t)pid, &info, WSTOPPED | WEXITED | WNOWAIT);
    syscall(SYS_ptrace, PTRACE_DETACH, pid, 0L, (long)SIGSTOP);
}

static struct traits traits_of(const struct spawn *spawn)
{
    struct traits traits = {.parent = getpid(),
                            .group = spawn->group,
                            .death_signal = spawn->death_signal,
                            .umask = spawn->umask ? (int)*spawn->umask : -1,
                            .memory_node = spawn->memory_node ? *spawn->memory_node : -1,
                            .leaves_terminal = spawn->leaves_terminal,
                            .blocks_sigpipe = spawn->blocks_sigpipe,
                            .stops = spawn->stops,
                            .allows_debugger = spawn->allows_debugger,
                            .mark = spawn->mark,
                            .limits = spawn->limits,
                            .file_limit = inherited_file_limit};
    if (spawn->cpus) {
        traits.cpus_size = MIN(spawn->cpus_size, sizeof traits.cpus);
        memcpy(traits.cpus, spawn->cpus, traits.cpus_size);
    }
    return traits;
}

/* posix_spawn can set neither a parent-death signal nor the CPUs, and fork copies page tables. */
static pid_t fork_process(const struct spawn *spawn, const struct traits *traits,
                          struct outcome *outcome)
{
    struct destiny destiny = {traits,        spawn->fds,  become_find_terminal(traits),
                              spawn->folder, spawn->path, spawn->argv,
                              spawn->env,    outcome};
    pid_t pid = vfork(); // NOLINT(clang-analyzer-security.insecureAPI.vfork)
    if (pid == 0)
        become(&destiny); // NOLINT(clang-analyzer-unix.Vfork)
    if (pid < 0)
        outcome->error = errno;
    return pid;
}

pid_t spawn_process(const struct spawn *spawn, enum spawn_step *failed)
{
    struct traits traits = traits_of(spawn);
    struct outcome outcome = {0, SPAWN_SET_UP};
    pid_t pid = spawn->starter ? order_process(spawn, &traits, &outcome)
                               : fork_process(spawn, &traits, &outcome);
    *failed = outcome.step;
    if (outcome.error && pid > 0)
        waitpid(pid, NULL, 0);
    else if (!outcome.error && spawn->stops)
        leave_stopped(pid);
    errno = outcome.error;
    return outcome.error ? -1 : pid;
}

/* 0 if it can be run, else why not. */
static int check_program(const char *path)
{
    struct stat status;
    if (stat(path, &status) < 0)
        return errno == ENOTDIR ? ENOENT : errno;
    if (S_ISDIR(status.st_mode))
        return EISDIR;
    return access(path, X_OK) < 0 ? errno : 0;
}

char *spawn_find_program(const char *name, const char *search_path, const char *folder)
{
    bool searches = !strchr(name, '/');
    struct strv places = {0};
    strv_split(&places,
               !searches     ? folder
               : search_path ? search_path
                             : DEFAULT_PATH,
               searches ? ":" : "");
    char *found = NULL;
    int cause = ENOENT;
    for (size_t i = 0; i < places.count && *name && !found; i++) {
        char *place = path_join(folder, places.items[i]);
        char *path = path_join(place, name);
        int problem = check_program(path);
        if (problem && (!searches || (problem == EACCES && access(path, F_OK) == 0)))
            cause = problem;
        if (problem)
            free(path);
        else
            found = path;
        free(place);
    }
    strv_clear(&places);
    errno = cause;
    return found;
}
