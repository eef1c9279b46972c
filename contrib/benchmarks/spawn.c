/* spawn [--ssh SCRIPT] COUNT PROGRAM [ARGS...]
 * The floor for any launcher: starts COUNT processes and waits for them. With --ssh, each goes
 * through the script, to the hosts n1, n2 and so on. */
#include <spawn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static char rank_variable[32] = "PMI_RANK=0";
static char host[16];

static bool start(int rank, char **command)
{
    pid_t pid;

    snprintf(rank_variable, sizeof(rank_variable), "PMI_RANK=%d", rank);
    snprintf(host, sizeof(host), "n%d", rank + 1);
    int error = posix_spawn(&pid, command[0], NULL, NULL, command, environ);
    if (error)
        fprintf(stderr, "spawn: %s: %s\n", command[0], strerror(error));
    return !error;
}

static bool wait_for_all(void)
{
    bool ok = true;
    int status;

    while (wait(&status) > 0)
        ok = ok && status == 0;
    return ok;
}

int main(int argc, char **argv)
{
    bool remote = argc > 1 && strcmp(argv[1], "--ssh") == 0;
    int count_at = remote ? 3 : 1;

    if (argc < count_at + 2) {
        fputs("usage: spawn [--ssh SCRIPT] COUNT PROGRAM [ARGS...]\n", stderr);
        return 2;
    }
    int count = atoi(argv[count_at]);
    /* With the host in the place of COUNT, the arguments read SCRIPT HOST PROGRAM. */
    argv[count_at] = host;
    putenv(rank_variable);

    bool ok = true;
    for (int rank = 0; ok && rank < count; rank++)
        ok = start(rank, argv + 2);
    return wait_for_all() && ok ? 0 : 1;
}
