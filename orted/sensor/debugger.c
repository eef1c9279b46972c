#include "orted/sensor/debugger.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "opal/proc/spawn.h"
#include "opal/util/files.h"
#include "opal/util/strv.h"
#include "opal/util/text.h"

/* The pid follows. eu-stack is many times faster. */
static const char *const commands[] = {
    "eu-stack,-1,-n,64,-p",
    "gdb,-nx,-batch,-iex,set debuginfod enabled off,-iex,set auto-load off,"
    "-iex,set print frame-arguments none,-ex,backtrace 64,-p",
};

static pid_t run(const char *path, const struct strv *argv, int fd)
{
    struct strv env = {0};
    for (char **entry = environ; *entry; entry++)
        if (!text_starts_with(*entry, "DEBUGINFOD_")) /* it would wait for the network */
            strv_add(&env, *entry);
    struct spawn spawn = {.path = path,
                          .argv = argv->items,
                          .env = env.items,
                          .fds = {open("/dev/null", O_RDONLY | O_CLOEXEC), fd, fd, -1},
                          .leaves_terminal = true,
                          .death_signal = SIGKILL};
    pid_t pid = spawn.fds[0] < 0 ? -1 : spawn_process(&spawn, &(enum spawn_step){0});
    fd_close(&spawn.fds[0]);
    strv_clear(&env);
    return pid;
}

pid_t debugger_start(pid_t target, int fd, struct error *err)
{
    pid_t pid = -1;
    error_set(err, "neither eu-stack nor gdb was found");
    for (size_t i = 0; i < ARRAY_LEN(commands) && pid < 0; i++) {
        struct strv argv = {0};
        strv_split(&argv, commands[i], ",");
        strv_take(&argv, xasprintf("%d", target));
        char *path = spawn_find_program(argv.items[0], getenv("PATH"), ".");
        if (path && (pid = run(path, &argv, fd)) < 0)
            error_errno(err, "cannot run %s", path);
        free(path);
        strv_clear(&argv);
    }
    return pid;
}

static char *skip_word(char *text)
{
    text += strcspn(text, " ");
    return text + strspn(text, " ");
}

/* From "#1  0x7f00 sleep@@GLIBC_2.17", or "#1  0x7f00 in sleep (seconds=...) at sleep.c:55". */
static const char *cut_function(char *frame)
{
    char *name = skip_word(frame);
    if (text_starts_with(name, "0x"))
        name = skip_word(name);
    if (text_starts_with(name, "in "))
        name = skip_word(name);
    char *arguments = strstr(name, " (");
    if (arguments)
        *arguments = '\0';
    name[strcspn(name, "@")] = '\0';
    return *name ? name : "??";
}

/* The cause ends the first line that has one. The rest names pids, by which ranks would differ. */
static char *find_complaint(const struct strv *lines)
{
    for (size_t i = 0; i < lines->count; i++) {
        const char *colon = strrchr(lines->items[i], ':');
        if (colon && colon[1] == ' ')
            return xasprintf("(the debugger failed: %.200s)", colon + 2);
    }
    return xstrdup("(the debugger showed no stack)");
}

char *debugger_read_stack(const char *output)
{
    struct strv lines = {0}, functions = {0};
    strv_split(&lines, output, "\n");
    for (size_t i = 0; i < lines.count; i++)
        if (lines.items[i][0] == '#')
            strv_add(&functions, cut_function(lines.items[i]));
    char *stack = functions.count ? strv_join(&functions, "\n") : find_complaint(&lines);
    strv_clear(&functions);
    strv_clear(&lines);
    return stack;
}
