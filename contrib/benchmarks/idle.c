/* Reports for duty, then does nothing until SIGUSR1 tells it to exit with success. With an
 * argument, it wakes twice in that many seconds, which must be fewer than two. */
#include <signal.h>
#include <stdlib.h>

#include "rank.h"

int main(int argc, char **argv)
{
    struct timespec nap = {.tv_nsec = argc > 1 ? (long)(strtod(argv[1], NULL) * 5e8) : 0};
    sigset_t release;

    sigemptyset(&release);
    sigaddset(&release, SIGUSR1);
    sigprocmask(SIG_BLOCK, &release, NULL);
    rank_report(rank_from_environment(), 0, 0);
    while (sigtimedwait(&release, NULL, argc > 1 ? &nap : NULL) < 0)
        continue;
    return 0;
}
