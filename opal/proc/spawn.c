#include "opal/proc/spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/mempolicy.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "opal/proc/mark.h"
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

/* -1 without a controlling terminal. */
static int terminal_fd(void)
{
    static int fd = -2;
    if (fd == -2)
        fd = open("/dev/tty", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    return fd;
}

/* The child's word to its parent, in the memory that they share until the exec. */
struct attempt {
    struct traits traits;
    int terminal;
    int order_fd; /* -1 unless it is a starter */
    volatile int error;
    volatile enum spawn_step step;
};

static bool place_descriptors(const int *given, int order_fd)
{
    static const int targets[] = {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO, SPAWN_EXTRA_FD,
                                  ORDER_FD};
    int fds[] = {given[0], given[1], given[2], given[3], order_fd};
    /* One that lies where an earlier one goes is first moved out of the way. */
    for (size_t i = 0; i < ARRAY_LEN(fds); i++)
        if (fds[i] >= 0 && fds[i] < targets[i] &&
            (fds[i] = fcntl(fds[i], F_DUPFD_CLOEXEC, ORDER_FD + 1)) < 0)
            return false;
    for (size_t i = 0; i < ARRAY_LEN(fds); i++)
        if (fds[i] >= 0 &&
            (fds[i] == targets[i] ? fcntl(fds[i], F_SETFD, 0) : dup2(fds[i], targets[i])) < 0)
            return false;
    /* Libraries open descriptors without close-on-exec. */
    syscall(SYS_close_range, STDERR_FILENO + 1, SPAWN_EXTRA_FD - (given[SPAWN_FDS - 1] >= 0), 0);
    syscall(SYS_close_range, ORDER_FD + (order_fd >= 0), ~0U, 0);
    return true;
}

/* It is only a preference, and containers often forbid it, so a failure is none. */
static void prefer_memory(int node)
{
    unsigned long nodes[1024 / (8 * sizeof(long))] = {0};
    const int bits = 8 * sizeof(long);
    int policy;
    if (node >= 1024 || syscall(SYS_get_mempolicy, &policy, NULL, 0, NULL, 0) < 0 ||
        policy != MPOL_DEFAULT)
        return;
    nodes[node / bits] = 1UL << node % bits;
    syscall(SYS_set_mempolicy, MPOL_PREFERRED, nodes, 8 * sizeof nodes + 1);
}

static bool set_up(const struct spawn *spawn, const struct attempt *attempt)
{
    if (!traits_adopt(&attempt->traits))
        return false;
    if (attempt->terminal >= 0)
        ioctl(attempt->terminal, TIOCNOTTY);
    if (spawn->umask)
        umask(*spawn->umask);
    if (!place_descriptors(spawn->fds, attempt->order_fd))
        return false;
    if (inherited_file_limit.rlim_cur != inherited_file_limit.rlim_max)
        setrlimit(RLIMIT_NOFILE, &inherited_file_limit);
    if (spawn->mark)
        mark_self(spawn->mark);
    if (spawn->memory_node)
        prefer_memory(*spawn->memory_node);
    return !spawn->cpus || sched_setaffinity(0, spawn->cpus_size, spawn->cpus) == 0;
}

/* Runs on the parent's memory, so it makes system calls and nothing else. */
__attribute__((noinline)) static void become(const struct spawn *spawn, struct attempt *attempt)
{
    if (!set_up(spawn, attempt)) {
        attempt->step = SPAWN_SET_UP;
    } else if (spawn->folder && chdir(spawn->folder) < 0) {
        attempt->step = SPAWN_ENTER_FOLDER;
    } else {
        sigset_t blocked;
        sigemptyset(&blocked);
        if (spawn->blocks_sigpipe)
            sigaddset(&blocked, SIGPIPE);
        sigprocmask(SIG_SETMASK, &blocked, NULL);
        execve(spawn->path, spawn->argv, spawn->env);
        attempt->step = SPAWN_EXECUTE;
    }
    attempt->error = errno;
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
    return (struct traits){.parent = getpid(),
                           .group = spawn->group,
                           .death_signal = spawn->death_signal,
                           .stops = spawn->stops,
                           .allows_debugger = spawn->allows_debugger,
                           .limits = spawn->limits};
}

/* Collects a process that could not run its program. */
static pid_t give_up(pid_t pid, int error)
{
    if (pid > 0)
        waitpid(pid, NULL, 0);
    errno = error;
    return -1;
}

/* posix_spawn can set neither a parent-death signal nor the CPUs, and fork copies page tables. */
static pid_t start(const struct spawn *spawn, int order_fd, enum spawn_step *failed)
{
    struct attempt attempt = {traits_of(spawn), spawn->leaves_terminal ? terminal_fd() : -1,
                              order_fd, 0, SPAWN_SET_UP};
    pid_t pid = vfork(); // NOLINT(clang-analyzer-security.insecureAPI.vfork)
    if (pid == 0) {
        become(spawn, &attempt); // NOLINT(clang-analyzer-unix.Vfork)
        _exit(EXIT_FAILURE);
    }
    *failed = attempt.step;
    return attempt.error ? give_up(pid, attempt.error) : pid;
}

/* The starter gets all that the process can inherit from it. */
static pid_t run_starter(const struct spawn *spawn, int order_fd, enum spawn_step *failed)
{
    struct spawn starter = *spawn;
    starter.path = spawn->starter;
    starter.argv = (char *[]){basename(spawn->starter), NULL};
    starter.env = (char *[]){NULL};
    starter.group = 0;
    starter.stops = starter.allows_debugger = false;
    starter.limits.count = 0;
    pid_t pid = start(&starter, order_fd, failed);
    if (*failed == SPAWN_EXECUTE)
        *failed = SPAWN_RUN_STARTER;
    struct order answer;
    if (pid < 0 || waitpid(pid, NULL, 0) < 0 || pread(order_fd, &answer, sizeof answer, 0) <= 0)
        return -1;
    *failed = answer.step;
    return answer.error || !answer.pid ? give_up(answer.pid, answer.error) : answer.pid;
}

static pid_t start_through_starter(const struct spawn *spawn, enum spawn_step *failed)
{
    struct traits traits = traits_of(spawn);
    int order_fd = order_write(spawn, &traits);
    *failed = SPAWN_SET_UP;
    pid_t pid = order_fd < 0 ? -1 : run_starter(spawn, order_fd, failed);
    fd_close(&order_fd);
    return pid;
}

pid_t spawn_process(const struct spawn *spawn, enum spawn_step *failed)
{
    pid_t pid = spawn->starter ? start_through_starter(spawn, failed) : start(spawn, -1, failed);
    if (pid > 0 && spawn->stops)
        leave_stopped(pid);
    return pid;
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
