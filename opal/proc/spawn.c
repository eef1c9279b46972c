#include "opal/proc/spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/mempolicy.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "opal/proc/mark.h"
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
    pid_t parent;
    int terminal;
    volatile int error;
    volatile enum spawn_step step;
};

static bool place_descriptors(const int *given)
{
    /* One that lies where an earlier one goes is first moved out of the way. */
    int fds[SPAWN_FDS];
    for (int i = 0; i < SPAWN_FDS; i++) {
        bool is_in_the_way = given[i] >= 0 && given[i] < i;
        fds[i] = is_in_the_way ? fcntl(given[i], F_DUPFD_CLOEXEC, SPAWN_EXTRA_FD + 1) : given[i];
        if (is_in_the_way && fds[i] < 0)
            return false;
    }
    for (int i = 0; i < SPAWN_FDS && fds[i] >= 0; i++) {
        int target = i <= STDERR_FILENO ? i : SPAWN_EXTRA_FD;
        if ((fds[i] == target ? fcntl(target, F_SETFD, 0) : dup2(fds[i], target)) < 0)
            return false;
    }
    /* Libraries open descriptors without close-on-exec. */
    syscall(SYS_close_range, STDERR_FILENO + 1, SPAWN_EXTRA_FD - (fds[SPAWN_FDS - 1] >= 0), 0);
    syscall(SYS_close_range, SPAWN_EXTRA_FD + 1, ~0U, 0);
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
    if (spawn->death_signal &&
        (prctl(PR_SET_PDEATHSIG, spawn->death_signal) < 0 || getppid() != attempt->parent))
        return false;
    if (attempt->terminal >= 0)
        ioctl(attempt->terminal, TIOCNOTTY);
    if (spawn->umask)
        umask(*spawn->umask);
    if (setpgid(0, spawn->group) < 0 || !place_descriptors(spawn->fds))
        return false;
    if (inherited_file_limit.rlim_cur != inherited_file_limit.rlim_max)
        setrlimit(RLIMIT_NOFILE, &inherited_file_limit);
    if (spawn->mark)
        mark_self(spawn->mark);
    if (spawn->allows_debugger)
        prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    if (spawn->stops && ptrace(PTRACE_TRACEME, 0, NULL, NULL) < 0)
        return false;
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

/* posix_spawn can set neither a parent-death signal nor the CPUs, and fork copies page tables. */
pid_t spawn_process(const struct spawn *spawn, enum spawn_step *failed)
{
    struct attempt attempt = {getpid(), spawn->leaves_terminal ? terminal_fd() : -1, 0,
                              SPAWN_SET_UP};
    pid_t pid = vfork(); // NOLINT(clang-analyzer-security.insecureAPI.vfork)
    if (pid == 0) {
        become(spawn, &attempt); // NOLINT(clang-analyzer-unix.Vfork)
        _exit(EXIT_FAILURE);
    }
    *failed = attempt.step;
    if (pid > 0 && !attempt.error && spawn->stops)
        leave_stopped(pid);
    if (pid < 0 || !attempt.error)
        return pid;
    waitpid(pid, NULL, 0);
    errno = attempt.error;
    return -1;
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
